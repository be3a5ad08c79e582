#!/bin/sh
# Runs a cmocka suite on each number of ranks in KRAIT_TEST_RANKS: run_suite.sh SUITE [PATTERN]
# KRAIT_TEST_WRAPPER is a command to run each rank under, such as compute-sanitizer.
set -eu
# shellcheck source=tests/mpi_environment.sh
. "$(dirname "$0")/mpi_environment.sh"

for ranks in ${KRAIT_TEST_RANKS:-1 2 3 4}; do
    echo "== $1 on $ranks rank(s)"
    launcher="$MPIEXEC -n $ranks"
    [ "$ranks" -gt 1 ] || launcher=
    # shellcheck disable=SC2086 # lists of words
    timeout "${KRAIT_TEST_SECONDS:-900}" $launcher ${KRAIT_TEST_WRAPPER:-} "$@" </dev/null
done
