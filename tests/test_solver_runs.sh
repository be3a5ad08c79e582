#!/bin/sh
# What the solver's suites cannot do by themselves: run on five ranks, and replay a dump.
set -eu
tests=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/mpi_environment.sh
. "$tests/mpi_environment.sh"
build=$(cd "${KRAIT_BUILD:-.}" && pwd)
KRAIT_TEST_RANKS=5 "$tests/run_suite.sh" "$build/tests/test_solver_life" 'solves_with_empty_ranks*'

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
PATH=$build:$PATH
krait solve convdiff7:5 --method=gcr --method.restart=4 --prec=schwarz --prec.local=ssor \
    --rtol=1e-5 --dump=system --out=first.mtx
eval "$(cat system1.sh) --out=replayed.mtx"
cmp first.mtx replayed.mtx
