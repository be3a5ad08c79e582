#!/bin/sh
# The krait program as a user runs it: exit statuses, messages, JSON and files, alone and on ranks.
set -eu
# shellcheck source=tests/mpi_environment.sh
. "$(dirname "$0")/mpi_environment.sh"
krait=$(cd "${KRAIT_BUILD:-.}" && pwd)/krait
data=${KRAIT_TEST_DATA:-/nonexistent}/matrices
export KRAIT_OPTIONS="${KRAIT_TEST_BACKEND:+backend=$KRAIT_TEST_BACKEND}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*; after: $last"
    cat out err
    exit 1
}

# run STATUS RANKS ARGUMENT...
run() {
    wanted=$1 launcher="$MPIEXEC -n $2" status=0
    [ "$2" -gt 1 ] || launcher=
    shift 2
    last="$launcher krait $*"
    # shellcheck disable=SC2086 # a list of words
    timeout 120 $launcher "$krait" "$@" <"${input:-/dev/null}" >out 2>err || status=$?
    [ "$status" -eq "$wanted" ] || fail "exit status $status, not $wanted"
}

has() { grep -qF -- "$2" "$1" || fail "'$2' is not in $1"; }
member() { sed -n "s/.*\"$1\": \([^,}]*\).*/\1/p" out; }
is() { [ "$(member "$1")" = "$2" ] || fail "$1 is not $2"; }
holds() { awk -v x="$(member "$1")" "BEGIN { exit !(x ~ /^[0-9]/ && $2) }" || fail "$1 fails $2"; }

# refused RANKS WORDS ARGUMENT...: status 2, no output, and one message, which has the words.
refused() {
    ranks=$1 words=$2
    shift 2
    run 2 "$ranks" "$@"
    [ ! -s out ] || fail "there is output"
    [ "$(grep -c '^krait: ' err)" -eq 1 ] || fail "there is not one message"
    has err "$words"
}

# near FILE NUMBER...: the values of a Matrix Market array.
near() {
    file=$1
    shift
    tail -n +3 "$file" | xargs | awk -v wanted="$*" '{
        if (split(wanted, w) != NF) exit 1
        for (i = 1; i <= NF; i++) if (($i - w[i]) ^ 2 > 1e-12) exit 1 }' || fail "$file is not $*"
}

printf '%s\n' '%%MatrixMarket matrix coordinate real symmetric' '3 3 5' \
    '1 1 4' '2 1 -1' '2 2 4' '3 2 -1' '3 3 4' >t.mtx
printf '%s\n' 2 4 10 >b.txt
printf '%s\n' '%%MatrixMarket matrix array complex general' '3 1' '2 4' '4 -1' '10 0' >complex.mtx
printf '%s\n' '%%MatrixMarket matrix array real general' '3 2' 2 4 10 4 -1 0 >two.mtx

echo "help"
run 0 1 --version && has out "krait 0."
run 0 1 --help && has out "krait convert" && has out "--rtol="
run 0 1 info --help
if grep -q rtol out; then fail "info takes no rtol"; fi

echo "mistakes are found before the matrix is read"
refused 1 "a command is needed"
refused 1 "'salve' is not a command" salve t.mtx
refused 1 "usage: krait convert MATRIX OUT" convert t.mtx
refused 1 "the nearest is --format" solve absent.mtx --fromat=csr
refused 1 "not a flag of 'krait info'" info absent.mtx --rtol=1e-3
refused 1 "--rtol needs a value" solve absent.mtx --rtol 1e-3
refused 1 "format=coo" solve absent.mtx --format=coo
refused 1 "method.restart" solve absent.mtx --method=cg --method.restart=5
refused 1 "--repeat=0" solve absent.mtx --repeat=0
refused 1 "cannot write no/x.mtx" solve absent.mtx --out=no/x.mtx
refused 1 "cannot read no.mtx" solve absent.mtx --rhs=no.mtx
refused 1 "convert writes Matrix Market" convert absent.mtx a.rua
refused 2 "rtol=2" solve absent.mtx --rtol=2

echo "bad input"
refused 1 "cannot read absent.mtx" solve absent.mtx
refused 1 "needs a square matrix" solve two.mtx
refused 1 "has 2 columns" solve t.mtx --guess=two.mtx
refused 1 "--type=complex_float" solve t.mtx --rhs=complex.mtx --type=float
refused 3 "b.txt: line 1" info b.txt

echo "solve"
run 0 1 solve t.mtx --out=x.mtx && has out "converged after" && near x.mtx 1 1.142857 1.285714
[ ! -s err ] || fail "something went to standard error"
run 0 1 solve poisson7:8 --json --repeat=2 --method=cg --prec=jacobi --format=hll --rhs=manufactured
is converged true && is reason '"converged"' && is rows 512 && is nonzeros 3200 && is ranks 1
is method '"cg"' && is prec '"jacobi"' && is format '"hll"'
holds residual 'x <= 1e-8' && holds error 'x > 0 && x < 1e-6' && holds iterations 'x > 5'
holds setup_seconds 'x > 0' && holds solve_seconds 'x > 0'
run 1 1 solve poisson7:8 --json --maxit=2 --prec=none
is converged false && is iterations 2 && is reason '"iteration limit"' && has err "maxit"
run 0 4 solve t.mtx --rhs=complex.mtx --out=x.mtx && near x.mtx 1 1 2 0 3 0
run 0 1 solve t.mtx --rhs=two.mtx --out=x.mtx && near x.mtx 1 2 3 1 0 0
run 0 1 solve t.mtx --rhs=ones --type=float --out=x.mtx && near x.mtx .357143 .428571 .357143
gzip <t.mtx >t.gz
input=t.gz
run 0 1 solve - --rhs=b.txt --out=x.mtx && near x.mtx 1 2 3
input=

echo "what the solver has to say"
printf '%s\n' '2 2 4' '1 1 1' '1 2 -1' '2 1 -1' '2 2 1' >neumann.mtx
printf '%s\n' 1 0 >one.txt
run 0 1 solve neumann.mtx --rhs=one.txt --nullspace=constant --json --out=x.mtx
holds inconsistency '(x * x - 0.5) ^ 2 < 1e-20' && near x.mtx .25 -.25
run 0 2 solve poisson7:6 --method=gmres --describe --plot=history.svg && has out "method.restart="
has history.svg "method gmres" && has history.svg "<polyline" && has history.svg "</svg>"

run 0 1 solve convdiff7:5 --prec=ilu --prec.fill=1 --dump=dumped --json && before=$(member residual)
# shellcheck disable=SC2046 # a list of words
run 0 1 $(sed 's/^krait //' dumped*.sh) --json && is residual "$before"

echo "x reads back exactly"
run 0 3 solve convdiff7:6 --out=x.mtx.gz
run 0 2 solve convdiff7:6 --guess=x.mtx.gz --out=y.mtx --json && is iterations 0 && is ranks 2
gzip -dc x.mtx.gz | cmp - y.mtx || fail "x has changed"

echo "info and convert"
run 0 2 info t.mtx --json
is rows 3 && is columns 3 && is nonzeros 7 && is symmetry '"symmetric"' && is dominant_rows 3
holds frobenius_norm '(x * x - 52) ^ 2 < 1e-20' && is lower_bandwidth 1 && is longest_row 3
printf '%s\n' '2 2 3' '1 2 3e200' '2 1 4e200' '2 2 0' >large.mtx
run 0 1 info large.mtx --json && holds frobenius_norm '(x / 5e200 - 1) ^ 2 < 1e-20'
is symmetry '"pattern"' && is missing_diagonals 1 && is zero_diagonals 1
run 0 1 convert convdiff7:5 a.mtx --rhs-out=a_b.mtx && has a_b.mtx "125 1"
run 0 3 convert a.mtx c.mtx && has c.mtx "125 125 725"
cmp a.mtx c.mtx || fail "the matrix has changed"

echo "results come back in the user's order"
run 0 1 convert mesh:6 m.mtx
run 0 1 solve m.mtx --rhs=manufactured --rtol=1e-12 --out=x.mtx
run 0 3 solve m.mtx --partition=metis --renumber=rcm --guess=x.mtx --out=y.mtx --json
is iterations 0 && holds error 'x < 1e-9'
cmp x.mtx y.mtx || fail "x has changed"
run 0 1 info m.mtx --json && before=$(member lower_bandwidth)
run 0 1 info m.mtx --json --renumber=rcm && holds lower_bandwidth "x < $before"
is symmetry '"symmetric"'

echo "names stay text"
name=$(printf 'a"b\\c<&>\t\377\303\251.mtx')
cp t.mtx "$name"
run 0 1 info "$name" --json --plot=pattern.svg
has out "$(printf '"a\\"b\\\\c<&>\\u0009\357\277\275\303\251.mtx"')"
has pattern.svg 'a&#34;b\c&#60;&#38;&#62;?' && has pattern.svg "M0 1h3v1h-3z"

echo "bench"
run 0 2 bench poisson7:4 --json --format=hll
for operation in multiply solve_lower solve_upper; do
    has out "{\"operation\": \"$operation\", \"format\": \"hll\", \"seconds\": "
done
run 0 1 bench large.mtx && has out "auto: " && has out "hdia" && has err "the diagonal has a zero"

echo "application matrices on two ranks"
for matrix in sherman5.rua bcsstk16.mtx epb1.mtx young1c.mtx; do
    [ -f "$data/$matrix.gz" ] || { echo "skipped: $matrix is absent" && continue; }
    run 0 2 solve "$data/$matrix.gz" --json && holds residual 'x <= 1e-8'
done

echo "Ctrl-C"
# It is sent after the set-up, to a solve that would go on for hours.
last="an interrupted solve" status=0
rm -f err
"$krait" solve poisson5:40 --method=richardson --prec=none --method.damping=1e-9 --maxit=1000000000 \
    --json --trace=on --out=stopped.mtx >out 2>err &
until grep -qs kr_solver_create err; do sleep 0.05; done
# A job in the background ignores the signal until the program has caught it, a moment later.
tries=0
until grep -qs interrupted err || [ $((tries += 1)) -gt 1200 ]; do
    [ $((tries % 200)) -ne 4 ] || kill -INT $!
    sleep 0.05
done
[ "$tries" -le 1200 ] || kill -KILL $!
wait $! || status=$?
[ "$status" -eq 1 ] || fail "exit status $status, not 1"
is converged false
has err interrupted
has stopped.mtx "1600 1"
