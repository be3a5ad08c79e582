#!/bin/bash
# Dependencies point one way: no file includes a header, or links to a name, of a layer above it.
set -euo pipefail
unset MAKEFLAGS
setting() { make -s -C "$KRAIT_BUILD" --no-print-directory --eval "show: ; @echo \$($1)" show; }

# From the bottom up. A path belongs to the last that it matches.
layers='^(base|cpu|cuda)/ ^base/(formats/|ordering|metis) ^base/dist/ ^base/algebra/'
layers+=' ^base/(io/|gallery/|problem) ^prec/ ^krylov/'

# So that a Krylov method can stand wherever a preconditioner can, their list names one.
exception=solver_preconditioner

# Lines of "uses FILE WHAT" and "holds FILE WHAT".
includes() {
    cd "$KRAIT_SOURCE"
    grep -rE '^#include "[a-z]+/' base prec krylov | sed -E 's/(.*):#include "(.*)".*/uses \1 \2\nholds \2 \2/'
}

names() {
    local lo object
    cd "$KRAIT_BUILD"
    for lo in $(setting libinternal_la_OBJECTS) $(setting library_objects); do
        object=${lo%/*}/.libs/$(basename "$lo" .lo).o
        [ -f "$object" ] || object=${lo%.lo}.o
        nm --extern-only "$object" | awk -v file="$lo" '{ print $1 == "U" ? "uses" : "holds", file, $NF }'
    done
}

(includes && names) | awk -v layers="$layers" -v exception="$exception" '
    function layer(path,    i) {
        for (i = split(layers, pattern, " "); i > 0 && path !~ pattern[i]; i--)
            continue
        return i
    }
    $1 == "holds" { holder[$3] = $2 }
    $1 == "uses" && $3 != exception { user[++uses] = $2; used[uses] = $3 }
    END {
        for (k = 1; k <= uses; k++)
            if (used[k] in holder && layer(holder[used[k]]) > layer(user[k])) {
                print "FAILED: " user[k] " uses " used[k] " of " holder[used[k]]
                failed = 1
            }
        exit failed || uses == 0
    }'

if grep -rE '^#include "(base|prec|krylov|cpu|cuda)/' "$KRAIT_SOURCE"/samples; then
    echo "FAILED: those use more than the public headers"
    exit 1
fi
