#!/bin/bash
# Checks ILU(0), ILU(2) and IC(0) against PETSc's, in the natural order and with no remedies.
#   PETSC_DIR=FOLDER agree.sh BUILD_FOLDER MATRIX ...
# The residual after three steps of GMRES depends on every entry of the factors, and must agree to
# four digits. Then come the iterations to 1e-8, of which Krait may take a few more for its second,
# weighted test. A matrix that Krait refuses, for a zero pivot or complex values, is left out.
set -u
build=$1
shift

# run KRAIT_OPTIONS PETSC_OPTIONS MATRIX...: prints each matrix, then both sides' last figures.
run() {
    "$(dirname "$0")/compare.sh" --build="$build" --cases=custom --ranks=1 --repeats=1 \
        --krait="$1 prec.remedies=off prec.block=1 prec.ordering=natural prec.precision=double" \
        --petsc="$2 -pc_type bjacobi -sub_pc_factor_shift_type none" "${@:3}" 2>/dev/null |
        sed -nE 's/^custom +([^ ]+) .*s \(([0-9]+)\) [0-9]+ MB( NOT SOLVED: )?([^;]*);.*s \(([0-9]+)\) [0-9]+ MB( NOT SOLVED: )?(.*)/\1 \2 \5 \4 \7/p'
}

# check NAME KRAIT_OPTIONS PETSC_OPTIONS METHOD KSP_TYPE MATRIX...
check() {
    run "$2 method=gmres maxit=3" "$3 -ksp_type gmres -ksp_pc_side right -ksp_max_it 3" "${@:6}" |
        awk -v name="$1" '{
            if ($4 == 1) next # Krait kept x = 0, whose weighted residual was the better one
            same = ($4 - $5) ^ 2 <= (1e-4 * $5 + 1e-8) ^ 2
            printf "%-7s %-20s residual   %12g %12g %s\n", name, $1, $4, $5, same ? "" : "DIFFERS"
            failed += !same
        } END { exit failed || !NR }' || status=1
    run "$2 method=$4 maxit=1000" "$3 -ksp_type $5 -ksp_max_it 1000" "${@:6}" |
        awk -v name="$1" 'NF == 3 { printf "%-7s %-20s iterations %12d %12d\n", name, $1, $2, $3 }'
}

status=0
printf '%-39s %12s %12s\n' '' Krait PETSc
check 'ILU(0)' prec=ilu '-sub_pc_type ilu' bicgstab bcgs "$@"
check 'ILU(2)' 'prec=ilu prec.fill=2' '-sub_pc_type ilu -sub_pc_factor_levels 2' bicgstab bcgs "$@"
check 'IC(0)' prec=ic '-sub_pc_type icc' cg cg "$@"
exit $status
