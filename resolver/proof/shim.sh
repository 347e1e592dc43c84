#!/usr/bin/env bash
# Stands in for a language's programs during a proof, so that their test runs
# leave a report which no pipe, echo or "|| true" around them can alter.
# Each language's own part is appended, from the package recipe.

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
