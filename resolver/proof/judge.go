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

	if hidden := p.hiddenFailure(before, after); hidden != nil {
		return hidden, nil
	}
	switch {
	case len(p.report.Fixed) > 0 && p.flagged(DeletedTest, SkippedTest):
		// "Before" has the change's test files, so only the base shows what they replaced.
		base, err := p.runOne(ctx, attempt{stage: Base, command: p.TestCommand})
		return p.hiddenFailure(base, after), err
	case len(p.report.Fixed) > 0:
		return nil, nil
	case before.TimedOut || again.TimedOut:
		return before.problem(SlowBefore, nil), nil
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
