#!/bin/bash
# Runs compute-sanitizer's tools over cases that reach every family of kernels, and then the polling
# kernels on three ranks that share the GPU. From a build folder whose suites are built:
#   tests/gpu_sanitizers.sh [LOG_FOLDER [TOOL...]]
# KRAIT_TEST_JOBS runs go at once, and KRAIT_TEST_SECONDS limits each.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
logs=${1:-sanitizer-logs}
shift || true
tools=${*:-racecheck initcheck memcheck synccheck}

# SUITE PATTERN KERNELS. These use shared memory, barriers or warp intrinsics, so every tool runs.
# racecheck is by far the slowest, and follows only the kernels that match the expression.
cooperative_cases() {
    cat <<'END'
test_multiply every_format_conforms* csr_multiply
test_sparse multiplies* merged|hash_rows|map_rows|multiply_pieces
test_lu factors_give* strips|below|into_panels
test_lu pivots_are_sought* search|judge
test_lu_updates * .
test_triangle solves_in_every_format* polling|narrow
test_triangle_large solves_every_shape* polling
test_methods survives_an_early* .
test_ilu polling* factor
test_triangle solves_by_blocks* polling|narrow
END
}

# SUITE PATTERN. These add no use of shared memory to the above.
plain_cases() {
    cat <<'END'
test_faults with_*
test_lu dense_rows*
test_methods takes_each*
test_preconditioners *
test_ilu colours*
test_sparse adds*
test_sparse transposes*
test_formats csr_splits*
test_ilu *textbook*
test_amg rigid*
test_algebra adds*
test_convert converts*
test_triplets sums_*
test_dirichlet lasts*
test_lend multiplies*
test_gallery is_the_same*
test_remedies match*
test_remedies ic_restarts*
test_stopping accepts_an_exact*
END
}

runs() {
    local tool
    for tool in $tools; do cooperative_cases | sed "s/^/$tool 1 /"; done
    for tool in $tools; do
        case $tool in memcheck | initcheck) plain_cases | sed "s/^/$tool 1 /" ;; esac
    done
    echo "none 3 test_triangle_large *"
    echo "none 3 test_ilu polling*"
}

# run TOOL RANKS SUITE PATTERN [KERNELS]: prints one line. It fails if no case matches.
run() {
    local log="$logs/$1-$3-${4//\*/}.log" verdict=ok wrapper=
    [ "$1" = none ] || wrapper="compute-sanitizer --tool $1 --error-exitcode 9 --print-limit 20"
    [ "$1" != racecheck ] || wrapper+=" --kernel-name regex=$5 --launch-count 200"
    SECONDS=0
    KRAIT_TEST_WRAPPER=$wrapper KRAIT_TEST_RANKS=$2 "$here/run_suite.sh" "tests/$3" "$4" \
        >"$log" 2>&1 && grep -q ' OK \].*\[cuda\]' "$log" || verdict="FAILED($?)"
    echo "$verdict ${SECONDS}s $*"
    [ "$verdict" = ok ]
}

mkdir -p "$logs"
export -f run
export here logs KRAIT_TEST_BACKEND=cuda KRAIT_TEST_BRIEF=1
export KRAIT_TEST_SECONDS=${KRAIT_TEST_SECONDS:-120}
runs | xargs -L 1 -P "${KRAIT_TEST_JOBS:-$(nproc)}" bash -c 'run "$@"' run
