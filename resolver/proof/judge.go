package proof

import (
	"context"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

// judgeTest looks for a named test that fails without the change and passes with it.
func (p *prover) judgeTest(ctx context.Context) (*Problem, error) {
	if strings.TrimSpace(p.TestCommand) == "" {
		return &Problem{Cause: NoTestCommand}, nil
	}
	after, err := p.runOne(ctx, attempt{stage: After, command: p.TestCommand})
	if err != nil {
		return nil, err
	}
	steady := after.tests.Named(results.Passed)
	if !after.OK() && !after.ranNothing() {
		if after, err = p.retry(ctx, after); err != nil {
			return nil, err
		}
		steady = slices.DeleteFunc(steady, func(name string) bool { return after.tests.Status(name) != results.Passed })
	}

	problem := after.problem(choose(after.tests.Count(results.Passed) > 0, FlakyTest, NoTestRan), p.report.Flaky)
	if len(steady) > 0 {
		if problem, err = p.judgeBefore(ctx, after, steady); err != nil {
			return nil, err
		}
	}
	if after.OK() || after.ranNothing() {
		return problem, nil
	}
	// Old failures are excused only beside a fix. With none, they may well be
	// the very failures that the change was meant to end.
	if len(p.report.Fixed) == 0 || len(after.failures()) == 0 {
		return after.problem(TestFails, after.failures()), nil
	}
	base, err := p.runOne(ctx, attempt{stage: Base, command: p.TestCommand})
	if err != nil {
		return nil, err
	}
	if fresh := p.newFailures(after, base); len(fresh) > 0 {
		return after.problem(TestFails, fresh), nil
	}
	return problem, nil
}

// judgeBefore finds out which of the passing tests need the change.
func (p *prover) judgeBefore(ctx context.Context, after outcome, passing []string) (*Problem, error) {
	if !slices.ContainsFunc(p.Paths, func(name string) bool { return !isTestFile(name) }) {
		return &Problem{Cause: OnlyTests}, nil
	}
	before, again, err := p.runBefore(ctx, after, passing)
	if err != nil {
		return nil, err
	}
	candidates := before.with(results.Failed, passing)
	p.report.Fixed = again.with(results.Failed, candidates)
	flaky := again.with(results.Passed, candidates)
	p.report.Flaky = append(p.report.Flaky, flaky...)

	if hidden := p.hiddenFailures(before, after); len(hidden) > 0 {
		return before.problem(HiddenFailure, hidden), nil
	}
	switch {
	case len(p.report.Fixed) > 0:
		return nil, nil
	case len(flaky) > 0:
		return before.problem(FlakyTest, flaky), nil
	case before.tests.Count(results.Broken) > 0 && len(before.with(results.Passed, passing)) < len(passing),
		!before.OK() && before.Failed == 0 && results.NotBuilt(before.console):
		return before.problem(BrokenBefore, before.tests.Named(results.Broken)), nil
	case len(before.with(results.Passed, passing)) == len(passing):
		return before.problem(PassesBefore, passing), nil
	}
	return before.problem(UnnamedBefore, nil), nil
}

// judgeCheck looks for failures that the base has not.
func (p *prover) judgeCheck(ctx context.Context) (*Problem, error) {
	checks, err := p.runAll(ctx, Check, parts(p.Check))
	if err != nil {
		return nil, err
	}
	if len(checks) == 0 {
		return &Problem{Cause: NoCheck}, nil
	}
	var gravest *Problem
	for _, check := range checks {
		problem, err := p.judgePart(ctx, check)
		if err != nil || verdict(problem) == Failing {
			return problem, err
		}
		if gravest == nil || verdict(problem) == Unverified {
			gravest = problem
		}
	}
	return gravest, nil
}

func (p *prover) judgePart(ctx context.Context, check outcome) (*Problem, error) {
	mayHide := slices.ContainsFunc(p.report.Flags, func(flag Flag) bool { return flag.Kind != Dependencies })
	if check.OK() && !mayHide {
		return nil, nil
	}
	base, err := p.runOne(ctx, attempt{stage: Base, command: check.Command})
	if err != nil {
		return nil, err
	}
	if cause, _ := p.compare(check, base); cause == CheckFails {
		if check, err = p.retry(ctx, check); err != nil {
			return nil, err
		}
	}
	if cause, tests := p.compare(check, base); cause != "" {
		return check.problem(cause, tests), nil
	}
	if hidden := p.hiddenFailures(base, check); len(hidden) > 0 {
		return base.problem(HiddenFailure, hidden), nil
	}
	return nil, nil
}

// compare returns no cause when the check has no new failure.
func (p *prover) compare(check, base outcome) (Cause, []string) {
	fresh := p.newFailures(check, base)
	switch {
	case check.OK():
		return "", nil
	case len(fresh) > 0 || base.OK():
		return CheckFails, fresh
	case len(check.failures()) == 0 || check.tests.Count(results.Passed)+check.tests.Count(results.Failed) == 0:
		return CheckBroken, nil
	}
	return "", nil
}

// newFailures returns the failures that the base has not, and notes the others.
func (p *prover) newFailures(changed, base outcome) []string {
	var fresh []string
	for _, name := range changed.failures() {
		switch {
		case base.tests.Status(name).Bad():
			p.report.Preexisting = append(p.report.Preexisting, name)
		case changed.passedOnce.Status(name) != results.Passed:
			fresh = append(fresh, name)
		}
	}
	return fresh
}

// hiddenFailures returns and flags the tests that failed and now do not run.
func (p *prover) hiddenFailures(earlier, later outcome) []string {
	var hidden []string
	for _, name := range earlier.tests.Named(results.Failed) {
		status := later.tests.Status(name)
		// A crash keeps the tests behind it from running, which hides nothing.
		if status == results.Skipped || (status == results.Absent && (later.OK() || len(p.report.Flags) > 0)) {
			hidden = append(hidden, name)
		}
	}
	if len(hidden) > 0 {
		flag := Flag{Kind: DeletedTest, Detail: "failed before and no longer runs: " + some(hidden)}
		if later.tests.Status(hidden[0]) == results.Skipped {
			flag.Kind = SkippedTest
		}
		if !slices.Contains(p.report.Flags, flag) {
			p.report.Flags = append(p.report.Flags, flag)
		}
	}
	return hidden
}

// retry gives a failed command a second try, and notes what was flaky. In the
// outcome, only what failed both times is a failure.
func (p *prover) retry(ctx context.Context, first outcome) (outcome, error) {
	second, err := p.runOne(ctx, attempt{stage: first.Stage, command: first.Command, retry: true})
	if err != nil {
		return second, err
	}
	flaky := append(second.with(results.Passed, first.failures()), first.with(results.Passed, second.failures())...)
	if second.OK() && len(flaky) == 0 {
		flaky = []string{oneLine(first.Command)}
	}
	p.report.Flaky = append(p.report.Flaky, flaky...)
	second.passedOnce = first.tests
	return second, nil
}
