package proof

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
)

func verdict(problem *Problem) Verdict {
	if problem == nil {
		return Proven
	}
	switch problem.Cause {
	case TestFails, CheckFails, SetupFails:
		return Failing
	case NoCheck, CheckBroken, OutOfTime:
		return Unverified
	}
	return Checked
}

func reason(report Report) string {
	if report.Problem == nil {
		return some(report.Fixed) + " failed before the change and passed after it, and the check has no new failure."
	}
	command, tests := oneLine(report.Problem.Command), some(report.Problem.Tests)
	const checked = "The check has no new failure, but "
	switch report.Problem.Cause {
	case TestFails:
		return "The test command fails with the change: " + cmp.Or(tests, command) + "."
	case CheckFails:
		return "The change breaks the check: " + cmp.Or(tests, command) + "."
	case SetupFails:
		return "Set-up works on the base but fails with the change."
	case NoTestCommand:
		return checked + "no test was named to show the fix."
	case NoTestRan:
		return checked + "the test command ran no test that a known runner reported."
	case OnlyTests:
		return checked + "only tests changed, so none can fail before and pass after."
	case PassesBefore:
		return checked + "the test passes without the change too."
	case BrokenBefore:
		return checked + "without the change the test fails only because the code does not compile or import."
	case UnnamedBefore:
		return checked + "no test that passes now was seen to fail without the change."
	case SlowBefore:
		return checked + "without the change this did not finish: " + command + "."
	case FlakyTest:
		return checked + "the evidence is flaky: " + tests + "."
	case HiddenFailure:
		return checked + "the change deletes or skips what failed before: " + cmp.Or(tests, command) + "."
	case NoCheck:
		return "No check was detected; set one with the check setting."
	case CheckBroken:
		return "The check fails on the base too, with no test results to compare: " + command + "."
	default:
		return "Time ran out before this could finish: " + command + "."
	}
}

// some names the first few of a list.
func some(names []string) string {
	const shown = 3
	var list []string
	for _, name := range names[:min(len(names), shown)] {
		list = append(list, oneLine(name))
	}
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(list, ", "), len(names)-shown)
	}
	return strings.Join(list, ", ")
}

func oneLine(words string) string { return text.Line(words, 120) }
