#!/bin/bash
# Installs Krait into a temporary folder, and builds applications there against that copy alone.
# shellcheck disable=SC2046,SC2086 # compilers and their flags are lists of words
set -euo pipefail
# shellcheck source=tests/mpi_environment.sh
. "$KRAIT_SOURCE/tests/mpi_environment.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset MAKEFLAGS
setting() { make -s -C "$KRAIT_BUILD" --no-print-directory --eval "show: ; @echo \$($1)" show; }
make -s -C "$KRAIT_BUILD" install-exec install-data DESTDIR="$work/root"
lib=$work/root$(setting libdir)
include=$work/root$(setting includedir)
cp "$KRAIT_SOURCE"/samples/{first_solve.c,fortran_driver.f90} "$KRAIT_SOURCE"/tests/application/* .

# The flags of the build carry any sanitizer that the library needs.
CC=$(setting CC) FC=$(setting FC) CFLAGS=$(setting CFLAGS) LDFLAGS=$(setting LDFLAGS)
export CC FC CFLAGS LDFLAGS LD_LIBRARY_PATH=$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
flags() {
    PKG_CONFIG_PATH=$work/root$(setting pkgconfigdir) pkg-config --cflags --libs \
        --define-variable=libdir="$lib" --define-variable=includedir="$include" "$@"
}

fail() {
    echo "FAILED: $*"
    exit 1
}

solves() {
    "$1" >output || fail "$1: $(cat output)"
    grep -qF 'x = (1, 2, 3)' output || fail "$1 printed: $(cat output)"
    echo "ok: $1"
}

solves_statically() {
    solves "$1"
    [[ $(readelf -d "$1") != *libkrait* ]] || fail "$1 needs the shared library"
}

has_only_public_names() {
    nm --defined-only --extern-only "$@" | awk 'NF == 3 { print $3 }' >names
    grep -qx kr_solve names || fail "nm $* does not list kr_solve"
    if grep -v '^kr_' names; then fail "nm $* lists those internal names"; fi
    echo "ok: only kr_ names in ${*: -1}"
}

# Every call of krait.h is in the module, and every structure has its size in C.
fortran_matches_c() {
    local name structures
    structures=$(awk '/^typedef struct {/ { open = 1 }
                      open && /^} kr_/ { print substr($2, 1, length($2) - 1); open = 0 }' \
        "$include"/krait{,_types}.h)
    {
        printf '#include <krait.h>\n#include <stdio.h>\nint main(void) {\n'
        for name in $structures; do printf 'printf("%s %%zu\\n", sizeof(%s));\n' "$name" "$name"; done
        echo '}'
    } >sizes.c
    {
        sed -n '/^typedef/d; s/^[a-z].*[ *]\(kr_[a-z0-9_]*\)(.*/use krait, only: \1/p' \
            "$include/krait.h" | grep -v kr_type_of
        printf 'use krait\nuse iso_c_binding\n'
        for name in $structures; do echo "type($name) :: a_$name"; done
        for name in $structures; do echo "print '(a, 1x, i0)', '$name', c_sizeof(a_$name)"; done
        echo end
    } >sizes.f90
    $CC sizes.c $(flags krait) $CFLAGS $LDFLAGS -o c_sizes
    $FC sizes.f90 $(flags krait-fortran) $LDFLAGS -o fortran_sizes
    diff <(./c_sizes) <(./fortran_sizes) || fail "include/fortran/types.f90 differs from krait.h"
}

static=--static
if [ -f "$lib/libkrait.so" ]; then
    static=
    has_only_public_names --dynamic "$lib/libkrait.so"
    $CC $CFLAGS first_solve.c $(flags krait) $LDFLAGS -o shared
    solves ./shared
fi
if [ -f "$lib/libkrait.a" ]; then
    has_only_public_names "$lib/libkrait.a"
    $CC $CFLAGS first_solve.c $(flags --static krait | sed 's/-lkrait/-l:libkrait.a/') $LDFLAGS \
        -o static
    solves_statically ./static
fi

${CXX:-c++} -std=c++11 -Wall -Wextra -Wpedantic -Werror complex_solve.cpp $(flags $static krait) \
    $LDFLAGS -o from_cpp
solves ./from_cpp

if [ -f "$include/krait/krait.mod" ]; then
    fortran_matches_c
    $FC fortran_driver.f90 $(flags $static krait-fortran) $LDFLAGS -o from_fortran
    ./from_fortran
fi

if command -v cmake >/dev/null; then
    cmake -S . -B cmake -DKrait_DIR="$lib/cmake/Krait"
    cmake --build cmake
    solves cmake/first_solve
    [ ! -f "$lib/libkrait.a" ] || solves_statically cmake/first_solve_static
    [ ! -f "$include/krait/krait.mod" ] || cmake/fortran_driver
else
    echo "skipped: the CMake package, since there is no cmake"
fi
