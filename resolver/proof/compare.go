package proof

import (
	"cmp"
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

// judgeChecks compares every part of the check with the base, and returns the gravest problem.
func judgeChecks(found evidence) finding {
	if len(found.checks) == 0 {
		return finding{problem: &Problem{Cause: NoCheck}}
	}
	var all finding
	passed := 0
	for i, check := range found.checks {
		part := judgeCheck(check, found.baseChecks[i])
		if found.oldChecks != nil && verdict(part.problem) != Failing {
			part.flags = append(part.flags, changedTests(found.oldChecks[i], found.baseChecks[i], check)...)
		}
		if verdict(part.problem).Rank() < verdict(all.problem).Rank() {
			all.problem = part.problem
		}
		all.preexisting = append(all.preexisting, part.preexisting...)
		all.flaky = append(all.flaky, check.flaky...)
		all.flags = append(all.flags, part.flags...)
		passed += check.Passed
	}
	if passed == 0 && verdict(all.problem).Rank() > verdict(&Problem{Cause: NonePassed}).Rank() {
		all.problem = found.checks[0].problem(NonePassed, nil)
	}
	return all
}

// judgeCheck compares one part of the check with its run on the base.
func judgeCheck(check, base outcome) finding {
	old := check.oldFailures(base)
	var found finding
	switch {
	case check.Passed+base.Passed == 0 && old != nil:
		found.problem = check.problem(NonePassed, old)
	case base.TimedOut && !check.OK():
		found.problem = base.problem(OutOfTime, nil)
	case check.worseThan(base):
		found.problem = check.problem(CheckFails, check.newFailures(base))
	case check.lacksRunner():
		found.problem = check.problem(NoRunner, nil)
	case check.unexplained:
		found.problem = check.problem(CheckBroken, nil)
	case check.cutShort && old != nil:
		found.problem = check.problem(CutShort, old)
	default:
		found = judgeHidden(base, check)
		found.flags = append(found.flags, lostTests(base, check, results.Passed, "passed")...)
	}
	found.preexisting = old
	return found
}

func anyWorse(checks, bases []outcome) bool {
	for i, check := range checks {
		if check.worseThan(bases[i]) {
			return true
		}
	}
	return false
}

// anyRenamed reports whether tests that passed on the base are missing, with no fewer tests in all.
func anyRenamed(checks, bases []outcome) bool {
	for i, check := range checks {
		missing, _ := lost(bases[i], check, results.Passed)
		if missing != nil && check.tests.Len() >= bases[i].tests.Len() {
			return true
		}
	}
	return false
}

// changedTests flags the base's tests that do not pass as they were written: those that
// passed on the base, and those that failed there and pass only as they are now.
func changedTests(old, base, check outcome) []Flag {
	rewritten := check.with(results.Passed, old.oldFailures(base))
	onlyEditedPasses := rewritten != nil || old.unexplained && check.OK()
	if !old.worseThan(base) && !onlyEditedPasses || old.onlyLacksCoverage(base) {
		return nil
	}
	which := cmp.Or(some(append(old.newFailures(base), rewritten...)), markdown.Code(oneLine(old.Command)))
	return []Flag{{Kind: ChangedTest, Detail: "edited, and the earlier version fails with the change: " + which}}
}

// onlyLacksCoverage reports whether all the base's tests pass, and the command fails for a minimum of coverage,
// as it will where new code runs without its new tests.
func (o outcome) onlyLacksCoverage(base outcome) bool {
	missing, skipped := lost(base, o, results.Passed)
	allPass := o.Passed > 0 && len(o.failures()) == 0 && missing == nil && skipped == nil
	return allPass && !o.TimedOut && results.LowCoverage(o.console)
}

// judgeHidden looks for tests that failed earlier and do not run later.
func judgeHidden(earlier, later outcome) finding {
	// A crash keeps the tests behind it from running, which hides nothing.
	if later.unexplained || later.cutShort {
		return finding{}
	}
	missing, skipped := lost(earlier, later, results.Failed)
	if missing == nil && skipped == nil {
		return finding{}
	}
	return finding{
		problem: earlier.problem(HiddenFailure, append(missing, skipped...)),
		flags:   lostTests(earlier, later, results.Failed, "failed"),
	}
}

// lostTests flags the tests that had a status earlier, which verb words, and do not run later.
func lostTests(earlier, later outcome, status results.Status, verb string) []Flag {
	missing, skipped := lost(earlier, later, status)
	flags := appendFlag(nil, DeletedTest, "", verb+" before and no longer runs: ", missing)
	return appendFlag(flags, SkippedTest, "", verb+" before and is now skipped: ", skipped)
}

func lost(earlier, later outcome, status results.Status) (missing, skipped []string) {
	for _, name := range earlier.tests.Named(status) {
		now := max(later.tests.Status(name), later.firstTry.Status(name))
		// One test can report several failures, and then passes once.
		mended := status == results.Failed && later.tests.Status(results.Given(name)) == results.Passed &&
			earlier.tests.Status(results.Given(name)) == results.Failed
		switch {
		case now == results.Skipped:
			skipped = append(skipped, name)
		case now == results.Absent && !mended && !slices.Contains(earlier.varying, name):
			missing = append(missing, name)
		}
	}
	return missing, skipped
}
