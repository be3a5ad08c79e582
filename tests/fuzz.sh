#!/bin/bash
# Fuzzes with libFuzzer: tests/fuzz.sh BUILD_FOLDER market|boeing|options [SECONDS]
# Needs clang and its runtime, and a finished build. The corpus and any failing input are kept in
# BUILD_FOLDER/fuzz, where `./fuzz_files INPUT` or `./fuzz_options INPUT` reruns one.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
build=$(cd "$1" && pwd)
target=$2
# shellcheck source=tests/mpi_environment.sh
. "$root/tests/mpi_environment.sh"

make_variable() { make -s -C "$build" --no-print-directory --eval "show: ; @echo \$($1)" show; }

# compile PROGRAM SOURCE...: the sources guide the fuzzer, and the build gives the rest.
compile() {
    local program=$1 libraries
    shift
    libraries=$(make_variable KRAIT_LIBS)
    # shellcheck disable=SC2046,SC2086 # lists of words
    (cd "$root" && clang -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
        -D_GNU_SOURCE -include "$build/config.h" -I. -Iinclude $(make_variable MPI_SYSTEM_CFLAGS) \
        "tests/fuzz_$program.c" "$@" "$build/.libs/libinternal.a" $(make_variable MPI_LIBS) \
        ${libraries/-fopenmp/-l:libgomp.so.1} -o "$build/fuzz/fuzz_$program")
}

seed() {
    seeds=$((seeds + 1))
    printf '%s\n' "$@" >"$target/seed$seeds"
}

mkdir -p "$build/fuzz/$target"
cd "$build/fuzz"
program=files seeds=0
case $target in
market)
    seed '%%MatrixMarket matrix coordinate real symmetric' '% note' '3 3 2' '1 1 1.5D-03' '3 2 -.5'
    seed '%%MatrixMarket matrix coordinate complex hermitian' '3 3 2' '1 1 1 0' '2 1 1e308 2'
    seed '%%MatrixMarket matrix coordinate pattern general' '3 2 2' '1 1' '3 2'
    seed '%%MatrixMarket matrix array integer skew-symmetric' '3 3' 1 2 3
    seed '3 3 2' '1 2 4' '2 1 0.15-100'
    seed 1 2 3
    gzip -c market/seed1 >market/seed1.gz
    ;;
boeing)
    seed Title '5 1 1 2 1' 'RUA 3 3 5 0' '(4I1) (5I1) (1P,3E8.2) (4F3.0)' 'FGX 1 0' 1346 13213 \
        ' .10E+01 .15E-02 .20E+01' '-.50E+00 .30E+01' ' 1. 0. 3.'
    seed Title '6 1 1 1 3' 'CHA 3 3 1' '(4I2) (2I2) (2(1X,F3.1)) (4F3.0)' 'M 1 1' ' 1 2 2 2' ' 2' \
        ' 1.5 2.0' ' 1 2' ' 3' ' 1. 3.'
    seed Title '2 1 1 0' 'psa 3 3 2' '(4I2) (2I2)' ' 1 2 3 3' ' 3 2'
    seed Title 'rhsrd CASE     r 3 1 3' '(3F4.1)' ' 1.0 2.0 3.0'
    ;;
options)
    program=options
    seed '2format=bsr block_size=3'
    seed '4method=gmres method.restart=2 prec=schwarz prec.local=ilu prec.local.fill=1 rtol=1e-3'
    seed '4prec=amg prec.coarsest_rows=4 prec.smoother=chebyshev prec.precision=single'
    seed '4prec=lu prec.precision=single'
    seed '4prec=solver prec.method=cg prec.prec=jacobi prec.maxit=3'
    ;;
*)
    sed -n '2,4s/^# //p' "$0" >&2
    exit 2
    ;;
esac

if [ "$program" = files ]; then
    compile files "$root"/base/io/*.c
else
    compile options base/options.c krylov/{nested,request}.c prec/prec.c
fi
# MPI leaks at its start. A header may claim any size, which must be refused and not end the run.
ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:max_allocation_size_mb=64 \
    "./fuzz_$program" "$target" -max_len=600 -rss_limit_mb=4096 -malloc_limit_mb=1000000000 -timeout=60 \
    -max_total_time="${3:-600}"
