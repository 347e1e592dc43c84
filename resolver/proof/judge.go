package proof

import (
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

// finding is what some outcomes show. The functions in this file run nothing and change nothing.
type finding struct {
	problem                   *Problem
	fixed, preexisting, flaky []string
	flags                     []Flag
}

// judgeNoSteadyTest explains a test command in which no test passed on every try.
func judgeNoSteadyTest(after outcome, flaky []string) *Problem {
	if after.tests.Count(results.Passed) > 0 {
		return after.problem(FlakyTest, flaky)
	}
	return after.problem(NoTestRan, flaky)
}

// judgeFix finds the tests that pass after the change and failed on both tries before it.
func judgeFix(before, again, after outcome, passing []string, flags []Flag) finding {
	found := judgeHidden(before, after, flags)
	failed := before.with(results.Failed, passing)
	found.fixed = again.with(results.Failed, failed)
	found.flaky = again.with(results.Passed, failed)
	if found.problem != nil || len(found.fixed) > 0 {
		return found
	}

	allPassed := len(before.with(results.Passed, passing)) == len(passing)
	broken := before.tests.Named(results.Broken)
	switch {
	case before.TimedOut || again.TimedOut:
		found.problem = before.problem(SlowBefore, nil)
	case len(found.flaky) > 0:
		found.problem = before.problem(FlakyTest, found.flaky)
	case len(broken) > 0 && !allPassed, !before.OK() && before.Failed == 0 && results.NotBuilt(before.console):
		found.problem = before.problem(BrokenBefore, broken)
	case allPassed:
		found.problem = before.problem(PassesBefore, passing)
	default:
		found.problem = before.problem(UnnamedBefore, nil)
	}
	return found
}

// judgeCheck compares one part of the check with its run on the base.
func judgeCheck(check, base outcome, flags []Flag) finding {
	fresh, old := splitFailures(check, base)
	if cause := checkFailure(check, base, fresh); cause != "" {
		return finding{problem: check.problem(cause, fresh), preexisting: old}
	}
	// Where the base's failure names no test, the one that is gone may have been it.
	unnamed := !base.OK() && base.tests.Count(results.Failed) == 0
	if unnamed && check.OK() && flagged(flags, DeletedTest, SkippedTest) {
		return finding{problem: base.problem(HiddenFailure, base.failures())}
	}
	found := judgeHidden(base, check, flags)
	found.preexisting = old
	return found
}

// checkFailure returns no cause when the check has no new failure.
func checkFailure(check, base outcome, fresh []string) Cause {
	failedTwice := func(name string) bool { return check.passedOnce.Status(name) != results.Passed }
	switch {
	case check.OK():
		return ""
	case len(fresh) > 0:
		return CheckFails
	case check.Failed > 0 && !slices.ContainsFunc(check.failures(), failedTwice):
		return "" // each try had another flaky test
	case base.ExitCode == 0 && check.ExitCode != 0:
		return CheckFails
	case len(check.failures()) == 0 || check.tests.Count(results.Passed)+check.tests.Count(results.Failed) == 0:
		return CheckBroken
	}
	return ""
}

// judgeHidden looks for tests that failed earlier and do not run later. It
// flags them too, unless the files have already shown as much.
func judgeHidden(earlier, later outcome, flags []Flag) finding {
	// A crash keeps the tests behind it from running, which hides nothing.
	absenceCounts := later.OK() || flagged(flags, DeletedTest, SkippedTest, TestConfig)
	var hidden []string
	for _, name := range earlier.tests.Named(results.Failed) {
		status := later.tests.Status(name)
		if status == results.Skipped || (status == results.Absent && absenceCounts) {
			hidden = append(hidden, name)
		}
	}
	if hidden == nil {
		return finding{}
	}
	found := finding{problem: earlier.problem(HiddenFailure, hidden)}
	kind := DeletedTest
	if later.tests.Status(hidden[0]) == results.Skipped {
		kind = SkippedTest
	}
	if !flagged(flags, kind) {
		found.flags = []Flag{{Kind: kind, Detail: "failed before and no longer runs: " + some(hidden)}}
	}
	return found
}

// splitFailures tells the failures that the base has not from those that it has. A flaky test is in neither.
func splitFailures(changed, base outcome) (fresh, old []string) {
	for _, name := range changed.failures() {
		switch {
		case base.tests.Status(name).Bad():
			old = append(old, name)
		case changed.passedOnce.Status(name) != results.Passed:
			fresh = append(fresh, name)
		}
	}
	return fresh, old
}

// flakyTests returns the tests that passed on one of two tries, or the command if it names none.
func flakyTests(first, second outcome) []string {
	flaky := append(second.with(results.Passed, first.failures()), first.with(results.Passed, second.failures())...)
	if second.OK() && len(flaky) == 0 {
		return []string{oneLine(first.Command)}
	}
	return flaky
}
