#!/bin/bash
# The manual is true: its code compiles, its commands run, and its names, options and links exist.
# test_install.sh runs the commands that install and link.
# shellcheck disable=SC2013,SC2016,SC2046,SC2086 # backquotes of Markdown, and lists of words
set -euo pipefail
# shellcheck source=tests/mpi_environment.sh
. "$KRAIT_SOURCE/tests/mpi_environment.sh"
unset MAKEFLAGS
setting() { make -s -C "$KRAIT_BUILD" --no-print-directory --eval "show: ; @echo \$($1)" show; }
pages=("$KRAIT_SOURCE"/README.md "$KRAIT_SOURCE"/docs/*.md)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

failures=0
fail() {
    echo "FAILED: $*"
    failures=$((failures + 1))
}

# Writes each block of C or Fortran to a file. C that includes nothing is a fragment: its static
# functions stay at the top, and the rest becomes a function's body.
extract_code() {
    awk 'function close_block() {
            if (language == "c" && top !~ /\n#include/)
                printf "#include \"tests/manual.h\"\n%sint example(void) {\n%sreturn 0; }\n", top, body >name
            else if (name)
                printf "%s", top body >name
            language = name = top = body = ""
        }
        /^```/ && open { close_block(); open = 0; next }
        /^```/ {
            open = 1; language = substr($0, 4); page = FILENAME
            gsub(/.*\/|\.md$|-/, "", page)
            if (language == "c" || language == "fortran")
                name = page "_" FNR (language == "c" ? ".c" : ".f90")
            whole = language == "fortran"
            next
        }
        !name { next }
        /<<</ { $0 = "" } # a CUDA launch
        /^#include/ { whole = 1 }
        /^static.*\);$/ { sub(/^static/, "extern") }
        /^static/ { outside = 1 }
        { line = (language == "c" ? "#line " FNR " \"" FILENAME "\"\n" : "") $0 "\n" }
        whole || outside { top = top line }
        !whole && !outside { body = body line }
        /^}/ { outside = 0 }' "${pages[@]}"
}

compile_code() {
    local file cc
    cc="$(setting CC) -std=c11 -fsyntax-only -Wall -Werror -Wno-unused -D_GNU_SOURCE"
    cc+=" -include $KRAIT_BUILD/config.h -I$KRAIT_SOURCE -I$KRAIT_SOURCE/include"
    cc+=" $(setting MPI_SYSTEM_CFLAGS)"
    extract_code
    for file in *.c; do
        $cc -DAS_VIEWS "$file" 2>/dev/null || $cc "$file" || fail "the example $file does not compile"
    done
    [ -f "$KRAIT_BUILD/krait.mod" ] || return 0
    for file in *.f90; do
        $(setting FC) -c -I"$KRAIT_BUILD" "$file" || fail "the example $file does not compile"
    done
}

# The examples' commands that start a built program, on small problems and the CPU.
commands() {
    awk '/^```/ { open = !open; next } open' "${pages[@]}" |
        sed -E 's/^\$ //; s/ +#.*//; s/^mpirun -n [0-9]+/$MPIEXEC -n 2/; s|^\./quickstart solve|krait solve|' |
        grep -E '^(\$MPIEXEC -n 2 )?(krait |build/)' | grep -vE 'MATRIX|PROBLEM|\\$' |
        sed -E 's/([a-z][0-9]*):[0-9]+/\1:6/g; s/backend=cuda/backend=cpu/' | sort -u
}

run_commands() {
    local command name status
    ln -s "$KRAIT_BUILD" build
    krait solve poisson5:6 --out=b.mtx >/dev/null
    for name in A.mtx A.mtx.gz matrix.mtx; do krait convert poisson5:6 "$name" &>/dev/null; done
    mapfile -t all < <(commands)
    for command in "${all[@]}"; do
        if [[ $command == *sherman5* ]]; then
            name=$KRAIT_TEST_DATA/matrices/sherman5.rua.gz
            [ -f "$name" ] || continue
            command=$(sed -E "s|sherman5[.a-z]*|$name|; s/ (A|b)\.mtx|=b\.mtx/&.new/g" <<<"$command")
        fi
        [[ $command != build/* || -x ${command%% *} ]] || continue # it needs CUDA to build
        [[ $command != */cusparse/* ]] || krait info poisson5:2 --backend=cuda &>/dev/null || continue
        status=0
        eval "$command" </dev/null >output 2>&1 || status=$?
        echo "ran: $command"
        [[ $status == 0 || $status == 77 ]] || fail "$command: $(cat output)"
    done
}

check_names() {
    local name
    cat "$KRAIT_SOURCE"/include/*.h "$KRAIT_SOURCE"/include/fortran/*.[fF]90 >declared
    for name in $(grep -ohE '\b(kr|KR)_[A-Za-z0-9_]+' "${pages[@]}" | sort -u); do
        grep -qw "$name" declared || fail "$name is in no public header"
    done
    for name in $(grep -ohE '`(base|prec|krylov|cpu|cuda|tests|samples|bench|include)/[a-z0-9_/]+\.[a-z0-9]+`' \
        "${pages[@]}" | tr -d '`' | sort -u); do
        [ -e "$KRAIT_SOURCE/$name" ] || fail "there is no file $name"
    done
}

# Each whole choice of a solver in the text, such as `method=cg prec=ic`, is accepted.
check_options() {
    local words
    grep -ohE '`(method|prec)=[a-z0-9]+( [a-z_.]+=[-a-z0-9.]+)+`' "${pages[@]}" | tr -d '`' | sort -u >choices
    while read -r words; do
        krait solve elasticity:2 --${words// / --} </dev/null >output 2>&1 || [ $? -eq 1 ] ||
            fail "$words: $(cat output)"
    done <choices
}

check_links() {
    local page link target
    for page in "${pages[@]}"; do
        for link in $(grep -oE '\]\([-A-Za-z0-9_./]*(#[-a-z0-9]+)?\)' "$page" | tr -d ']()'); do
            target=$(dirname "$page")/${link%#*}
            [[ $link != \#* ]] || target=$page
            [ -e "$target" ] || fail "$page links to $link"
            [[ $link != *#* ]] || sed -n 's/^#* //p' "$target" | tr ' [:upper:]' '-[:lower:]' |
                tr -cd -- '-a-z0-9\n' | grep -x -- "${link#*#}" >/dev/null || fail "$page links to $link"
        done
    done
}

PATH=$KRAIT_BUILD:$PATH
compile_code
run_commands
check_names
check_options
check_links
[ "$failures" -eq 0 ]
