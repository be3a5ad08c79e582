#!/bin/bash
# Times each feature through each interface, and prints one table. Run `make bench` first.
#   survey.sh [--KEY=VALUE ...]
# --build=build                Krait's build folder
# --sizes=small,medium,large   about 1,000 rows; 100,000; and 1 to 10 million
# --backends=cpu,cuda          cuda is left out if there is no GPU
# --ranks=4                    of the CPU's cases on several ranks
# --records=FILE               keeps every figure that the table is made from
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

build=build sizes=small,medium,large backends=cpu,cuda ranks=4 records=/dev/null
for word; do
    case $word in
    --build=* | --sizes=* | --backends=* | --ranks=* | --records=*) declare "${word#--}" ;;
    *) sed -n '2,8s/^# //p' "$0" >&2 && exit 2 ;;
    esac
done

# shellcheck source=tests/mpi_environment.sh
. "$here/../../tests/mpi_environment.sh"
unset OMP_WAIT_POLICY
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
programs=$build/bench/survey

# chosen SMALL MEDIUM LARGE: the lists of the sizes that were asked for.
chosen() {
    local size
    for size in small medium large; do
        [[ $sizes != *$size* ]] || echo "$1"
        shift
    done
}

# measure INTERFACE BACKEND RANKS COMMAND...: puts the first three before each of its records.
measure() {
    local label="$1 $2 $3" launcher=()
    [ "$3" -eq 1 ] || launcher=("$MPIEXEC" -n "$3")
    shift 3
    "${launcher[@]}" "$@" </dev/null | sed "s/^/$label /" || touch "$work/failed"
}

# cases INTERFACE BACKEND RANKS SMALL MEDIUM LARGE
cases() {
    local problems
    read -ra problems <<<"$(chosen "${@:4}" | xargs)"
    [ ${#problems[@]} -gt 0 ] && [[ $backends == *$2* ]] || return 0
    case $1 in
    host | device) measure "${@:1:3}" "$programs/library" --backend="$2" --arrays="$1" "${problems[@]}" ;;
    fortran) [ ! -x "$programs/fortran" ] || measure "${@:1:3}" "$programs/fortran" "$2" "${problems[@]}" ;;
    esac
    [ "$1 $3" != "device 1" ] || measure "${@:1:3}" "$programs/cusparse" "${problems[@]}"
}

# program BACKEND RANKS PROBLEM: one cold run. A file is written first, and lies in the page cache.
program() {
    local source=$3 started
    [[ $1 == auto || $backends == *$1* ]] || return 0
    if [[ $3 == *,file ]]; then
        source=$work/$3.mtx
        [ -f "$source" ] || "$build/krait" convert "${3%,file}" "$source" --backend=cpu &>/dev/null
        echo "program $1 $2 $3 load.bytes $(wc -c <"$source")"
    fi
    started=$(date +%s.%N)
    measure program "$1" "$2" "$build/krait" solve "$source" --backend="$1" --json >"$work/json"
    awk -v label="program $1 $2 $3" -v started="$started" -v ended="$(date +%s.%N)" '
        function member(name, rest) {
            rest = substr($0, index($0, "\"" name "\":") + length(name) + 3)
            gsub(/^[ "]+|[",].*/, "", rest)
            return rest
        }
        { print label, "rows", member("rows"); print label, "chose", member("backend")
          print label, "load", member("load_seconds"); print label, "set_up", member("setup_seconds")
          print label, "solve", member("solve_seconds"); print label, "iterations", member("iterations")
          print label, "whole", ended - started }' "$work/json"
}

all_cases() {
    local small="poisson5:32 mesh:10,complex_float"
    local medium="mesh:46 mesh:46,shuffled elasticity:32,float helmholtz:46 powerlaw:46 mesh:46,prec=jacobi
        mesh:46,shuffled,prec=ic convdiff7:46,method=gmres,prec=ilu"
    cases device cuda 1 "$small" "$medium" "poisson5:1000 poisson5:3162 mesh:100 mesh:215 mesh:215,prec=ic
        poisson7:215,shuffled powerlaw:215,float convdiff7:215,complex_float"
    cases host cuda 1 poisson5:32 "mesh:46 helmholtz:46,complex_float" "poisson5:3162 poisson5:316,prec=lu"
    cases device cuda 2 "" mesh:46 poisson5:3162
    cases fortran cuda 1 "" mesh:46 poisson5:3162
    cases host cpu 1 "$small" "$medium" "poisson5:1000 poisson5:3162"
    cases host cpu "$ranks" poisson5:32 "mesh:46,float convdiff7:46,prec=schwarz" mesh:100
    cases fortran cpu 1 poisson5:32 mesh:46 ""

    local run
    for run in $(chosen "auto/1/poisson5:32,file auto/$ranks/poisson5:32,file" \
        "auto/1/mesh:46,file cuda/1/mesh:46,file" \
        "auto/1/poisson5:1000,file cuda/1/poisson5:1000,file cpu/1/mesh:100 auto/1/mesh:100
        auto/1/poisson5:3162"); do
        program "${run%%/*}" "$(cut -d/ -f2 <<<"$run")" "${run##*/}"
    done
}

if [ ! -x "$programs/cusparse" ] || ! "$build/krait" info poisson5:2 --backend=cuda &>/dev/null; then
    backends=${backends/cuda/}
fi
all_cases | tee "$records" | awk -f "$here/table.awk"
[ ! -e "$work/failed" ]
