#!/usr/bin/env bash
# Stands in for a language's programs during a proof, so that their test runs
# leave a report which no pipe, echo or "|| true" around them can alter.
# Each language's own part is appended, from the package recipe.

declare -r program=${0##*/} bin=${0%/*}
declare -r proof=${bin%/*}
declare -r report=$proof/reports/$$-$RANDOM
declare -a kept=()

# Version managers look the program up again, and must not find this file.
PATH=":$PATH:"
while [[ $PATH == *":$bin:"* ]]; do PATH=${PATH/":$bin:"/:}; done
PATH=${PATH#:} PATH=${PATH%:}

# end STATUS PATTERN REPORT: a failure that the report names ends with status 0,
# so that the rest of the command runs too.
end() {
	if (($1)) && grep -Eqs "$2" "$3"; then exit 0; fi
	exit "$1"
}

# unhook: what the tests themselves start is not reported.
unhook() {
	unset RESOLVER_PROOF GTEST_OUTPUT
	PYTEST_ADDOPTS=${PYTEST_ADDOPTS/--junitxml=\"$proof\/reports\/pytest.xml\"/}
}

# without PATTERN ARGUMENTS...: sets kept to the arguments that do not match.
without() {
	local argument
	kept=()
	for argument in "${@:2}"; do
		[[ $argument =~ $1 ]] || kept+=("$argument")
	done
}

# record KIND PATTERN ARGUMENTS...: the program's output is the report.
record() {
	local -r kind=$1 failure=$2
	shift 2
	unhook
	"$program" "$@" | tee "$report.$kind"
	end "${PIPESTATUS[0]}" "$failure" "$report.$kind"
}
