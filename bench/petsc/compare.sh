#!/bin/bash
# Times Krait beside PETSc on the same cores and matrices. Run `make bench` first.
#   PETSC_DIR=FOLDER compare.sh [--KEY=VALUE ...] [PROBLEM ...]
# --build=build   Krait's build folder
# --cases=multiply,assemble,jacobi,ilu,gamg,boomeramg   or refresh (of multigrid), or custom,
#                 which takes the next two alone
# --krait=WORDS   further options for Krait's solver
# --petsc=WORDS   further options for PETSc's
# --ranks=2       of both sides, with one thread each
# --repeats=2     of an assembly or a solve; the last is reported
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)

usage() {
    sed -n '2,10s/^# //p' "$0" >&2
    exit 2
}

build=build cases=multiply,assemble,jacobi,ilu,gamg,boomeramg krait='' petsc='' ranks=2 repeats=2
problems=()
for word; do
    case $word in
    --build=* | --cases=* | --krait=* | --petsc=* | --ranks=* | --repeats=*) declare "${word#--}" ;;
    -*) usage ;;
    *) problems+=("$word") ;;
    esac
done
[ ${#problems[@]} -gt 0 ] || problems=(diffusion7:128 convdiff7:128 poisson27:96 mesh:100)
[ -n "${PETSC_DIR:-}" ] || usage

# shellcheck source=tests/mpi_environment.sh
. "$root/tests/mpi_environment.sh"
export OMP_NUM_THREADS=1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
OMPI_CC=${CC:-cc} "$PETSC_DIR/bin/mpicc" -O2 -I"$root" -I"$PETSC_DIR/include" -o "$work/petsc" \
    "$root"/bench/petsc/{main,petsc}.c -L"$PETSC_DIR/lib" -Wl,-rpath,"$PETSC_DIR/lib" -lpetsc -lm

boomeramg="-pc_type hypre$(printf ' -pc_hypre_boomeramg_%s' 'coarsen_type HMIS' \
    'interp_type ext+i' 'P_max 4' 'agg_nl 1' 'agg_num_paths 2' no_CF \
    'relax_type_down l1-Gauss-Seidel' 'relax_type_up backward-l1-Gauss-Seidel')"

# both OPERATION KRAIT_OPTIONS PETSC_OPTIONS: prints Krait's numbers, then PETSc's.
both() {
    "$MPIEXEC" -n "$ranks" "$build/bench/petsc/krait" "$work/matrix" "$1" "$repeats" "$2 $krait" &&
        "$PETSC_DIR/bin/mpiexec" -n "$ranks" "$work/petsc" "$work/matrix" "$1" "$repeats" "$3 $petsc"
}

row='function row(name, own, peer, note) {
    printf "%-10s %-16s %10.2f %10.2f %6.2f  %s\n", name, problem, 1e3 * own, 1e3 * peer, peer / own, note
}'

# table PROGRAM: runs an awk program on the two results, joined. Other output passes through.
table() {
    awk -v name="$name" -v problem="${problem##*/}" "$row"'
        !sub(/^result /, "") { print; next }
        ++sides == 1 { first = $0; next }
        { $0 = first " " $0 }'" $1"
}

# Krait's time includes making its matrix from CSR arrays, and PETSc's does not.
# shellcheck disable=SC2016 # awk's fields
solve() {
    both solve "$1" "$2" | table '
    function side(set_up, solve, iterations, residual, memory) {
        return sprintf("%.2f + %.2f s (%d) %.0f MB%s", set_up, solve, iterations, memory,
                       residual ~ /^[0-9]/ && residual <= 1.1e-8 ? "" : " NOT SOLVED: " residual)
    }
    { row(name, $1 + $2 + $3, $8 + $9,
                   side($1 + $2, $3, $4, $5, $6) "; PETSc " side($8, $9, $10, $11, $12)) }'
}

# shellcheck disable=SC2016 # awk's fields
run_case() {
    case $name in
    multiply) both multiply '' '' | table '{ row(name, $1, $2) }' ;;
    assemble) both assemble '' '' | table '{ row(name, $1, $3); row("refill", $2, $4) }' ;;
    jacobi) solve "$method prec=jacobi" "$ksp -pc_type jacobi" ;;
    ilu) solve "$method prec=$factor" "$ksp -pc_type bjacobi -sub_pc_type $sub_pc" ;;
    gamg) solve "$method prec=amg" "$ksp -pc_type gamg" ;;
    boomeramg) solve "$method prec=amg" "$ksp $boomeramg" ;;
    refresh)
        both refresh "$method prec=amg" "$ksp -pc_type gamg" |
            table '{ row(name, $2, $4, sprintf("%.0f%% of set-up; GAMG %.0f%%", 100 * $2 / $1, 100 * $4 / $3)) }'
        ;;
    custom) solve '' '' ;;
    *) usage ;;
    esac
}

status=0
printf '%-10s %-16s %10s %10s %6s  %s\n' case problem 'Krait ms' 'PETSc ms' ratio \
    'set-up + solve (iterations), peak memory'
for problem in "${problems[@]}"; do
    symmetry=$("$build/bench/petsc/dump" --out="$work/matrix" "$problem")
    if [ "$symmetry" = symmetric ]; then
        method=method=cg ksp='-ksp_type cg' factor=ic sub_pc=icc
    else
        method=method=bicgstab ksp='-ksp_type bcgs' factor=ilu sub_pc=ilu
    fi
    for name in ${cases//,/ }; do
        run_case </dev/null || status=1
    done
done
exit $status
