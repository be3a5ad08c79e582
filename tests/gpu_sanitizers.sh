#!/bin/bash
# Runs compute-sanitizer's tools over cases that reach every family of kernels, and then the polling
# kernels on three ranks that share the GPU. From a build folder whose suites are built:
#   tests/gpu_sanitizers.sh [LOG_FOLDER [TOOL...]]
# KRAIT_TEST_JOBS runs go at once, and KRAIT_TEST_SECONDS limits each.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
logs=${1:-sanitizer-logs}
shift || true
tools=${*:-memcheck initcheck racecheck synccheck}

# SUITE PATTERN. These kernels use shared memory, barriers or warp intrinsics, so every tool runs.
cooperative_cases() {
    cat <<'END'
test_multiply every_format_conforms*
test_triangle solves_in_every_format*
test_triangle_large solves_every_shape*
test_sparse *
test_ilu polling*
test_ilu colours*
test_triangle solves_by_blocks*
test_formats csr_splits*
test_amg_levels coarse_levels*
test_methods takes_each*
END
}

# The threads of these share nothing but the sums that those above make too.
plain_cases() {
    cat <<'END'
test_preconditioners *
test_ilu *textbook*
test_amg rigid*
test_algebra adds*
test_convert converts*
test_triplets sums_*
test_dirichlet lasts*
test_lend multiplies*
test_gallery is_the_same*
test_remedies matched*
test_faults in_matrix_algebra*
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

# run TOOL RANKS SUITE PATTERN: prints one line. A pattern that matches no case is a failure.
run() {
    local log="$logs/$1-$3-${4//\*/}.log" verdict=ok wrapper=
    [ "$1" = none ] || wrapper="compute-sanitizer --tool $1 --error-exitcode 9 --print-limit 20"
    SECONDS=0
    KRAIT_TEST_WRAPPER=$wrapper KRAIT_TEST_RANKS=$2 "$here/run_suite.sh" "tests/$3" "$4" \
        >"$log" 2>&1 && grep -q ' OK \].*\[cuda\]' "$log" || verdict="FAILED($?)"
    echo "$verdict ${SECONDS}s $*"
    [ "$verdict" = ok ]
}

mkdir -p "$logs"
export -f run
export here logs KRAIT_TEST_BACKEND=cuda KRAIT_TEST_BRIEF=1
runs | xargs -L 1 -P "${KRAIT_TEST_JOBS:-12}" bash -c 'run "$@"' run
