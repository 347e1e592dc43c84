#!/usr/bin/env bash
# Stands in for go, cargo, node and python during a proof, so that their test
# runs leave a report which no pipe, echo or "|| true" around them can alter.

declare -r program=${0##*/} bin=${0%/*}
declare -r proof=${bin%/*}
declare -r report=$proof/reports/$$-$RANDOM

# Version managers look the program up again, and must not find this file.
PATH=":$PATH:"
while [[ $PATH == *":$bin:"* ]]; do PATH=${PATH/":$bin:"/:}; done
PATH=${PATH#:} PATH=${PATH%:}

# What the tests themselves start is not reported.
record() {
	local -r kind=$1
	shift
	unset RESOLVER_PROOF
	PYTEST_ADDOPTS=${PYTEST_ADDOPTS/--junitxml=\"$proof\/reports\/pytest.xml\"/}
	"$program" "$@" | tee "$report.$kind"
	exit "${PIPESTATUS[0]}"
}

run_go() {
	local -a start=()
	if [[ $1 == -C ]]; then start+=("$1" "$2") && shift 2; fi
	[[ $1 == test ]] || exec go "${start[@]}" "$@"
	shift
	if [[ $1 == -C ]]; then start+=("$1" "$2") && shift 2; fi
	record go "${start[@]}" test -json -count=1 "$@"
}

run_cargo() {
	[[ " $* " == *" test "* || $1 == t ]] || exec cargo "$@"
	local -a kept=()
	local argument
	for argument; do
		# These would take the names of the tests out of the output.
		case $argument in -q | --quiet | --nocapture | --no-capture) ;; *) kept+=("$argument") ;; esac
	done
	export CARGO_TERM_COLOR=never CARGO_TERM_QUIET=false
	cargo() { command cargo "$@" 2>&1; }
	record cargo "${kept[@]}"
}

run_node() {
	[[ $NODE_OPTIONS == *"$proof"* ]] || export NODE_OPTIONS="$NODE_OPTIONS --require \"$proof/node-hook.cjs\""
	local -i reporters=0 destinations=0 testing=0 scripts=0
	local argument
	for argument; do
		case $argument in
		--test) ((scripts)) || { testing=1 && unset RESOLVER_PROOF; } ;;
		--test-reporter-destination*) destinations+=1 ;;
		--test-reporter*) reporters+=1 ;;
		-*) ;;
		*/bin/* | *node_modules/*) ((testing)) || scripts+=1 ;;
		*[._-]test.*[jt]s | *.spec.*[jt]s | test*.*[jt]s) ((scripts)) || testing=1 ;;
		esac
	done
	((testing)) || exec node "$@"
	# Node pairs reporters with destinations, and fills in neither once there are two.
	local -a flags=("--test-reporter=$proof/node-reporter.mjs" "--test-reporter-destination=$report.records")
	((reporters)) || flags+=(--test-reporter=spec)
	((destinations)) || flags+=(--test-reporter-destination=stdout)
	exec node "${flags[@]}" "$@"
}

case $program in
go) run_go "$@" ;;
cargo) run_cargo "$@" ;;
node) run_node "$@" ;;
*) PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$proof/python exec "$program" "$@" ;;
esac
