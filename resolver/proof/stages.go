package proof

import (
	"context"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/proof/results"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// This file decides which commands run. What their outcomes mean is in judge.go.

// prove returns the gravest problem, or nil for a proven change.
func (p *prover) prove(ctx context.Context) (*Problem, error) {
	ofTest, err := p.proveTest(ctx)
	if err != nil || verdict(ofTest) == Failing {
		return ofTest, err
	}
	ofCheck, err := p.proveCheck(ctx)
	if err != nil || ofCheck != nil {
		return ofCheck, err
	}
	return ofTest, nil
}

// proveTest looks for a named test that fails without the change and passes with it.
func (p *prover) proveTest(ctx context.Context) (*Problem, error) {
	if strings.TrimSpace(p.TestCommand) == "" {
		return &Problem{Cause: NoTestCommand}, nil
	}
	after, err := p.runOne(ctx, step{stage: After, command: p.TestCommand})
	if err != nil {
		return nil, err
	}
	steady := after.tests.Named(results.Passed)
	if !after.OK() && !after.ranNothing() {
		after, err = p.retry(ctx, after)
		if err != nil {
			return nil, err
		}
		steady = after.with(results.Passed, steady)
	}

	problem := judgeNoSteadyTest(after, p.report.Flaky)
	if len(steady) > 0 {
		problem, err = p.proveFix(ctx, after, steady)
		if err != nil {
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
	base, err := p.runOne(ctx, step{stage: Base, command: p.TestCommand})
	if err != nil {
		return nil, err
	}
	fresh, old := splitFailures(after, base)
	p.record(finding{preexisting: old})
	if len(fresh) > 0 {
		return after.problem(TestFails, fresh), nil
	}
	return problem, nil
}

// proveFix finds out which of the passing tests need the change.
func (p *prover) proveFix(ctx context.Context, after outcome, passing []string) (*Problem, error) {
	if !slices.ContainsFunc(p.Paths, func(name string) bool { return !recipe.IsTest(name) }) {
		return &Problem{Cause: OnlyTests}, nil
	}
	before, again, err := p.runBefore(ctx, after, passing)
	if err != nil {
		return nil, err
	}
	found := judgeFix(before, again, after, passing, p.report.Flags)
	p.record(found)
	if found.problem != nil || !flagged(p.report.Flags, DeletedTest, SkippedTest) {
		return found.problem, nil
	}
	// "Before" has the change's test files, so only the base shows what they replaced.
	base, err := p.runOne(ctx, step{stage: Base, command: p.TestCommand})
	if err != nil {
		return nil, err
	}
	found = judgeHidden(base, after, p.report.Flags)
	p.record(found)
	return found.problem, nil
}

// proveCheck looks for failures that the base has not.
func (p *prover) proveCheck(ctx context.Context) (*Problem, error) {
	checks, err := p.runAll(ctx, Check, p.Checks())
	if err != nil {
		return nil, err
	}
	if len(checks) == 0 {
		return &Problem{Cause: NoCheck}, nil
	}
	var gravest *Problem
	for _, check := range checks {
		problem, err := p.compareWithBase(ctx, check)
		if err != nil || verdict(problem) == Failing {
			return problem, err
		}
		if gravest == nil || verdict(problem) == Unverified {
			gravest = problem
		}
	}
	return gravest, nil
}

// compareWithBase runs one part of the check on the base, if it failed or its tests were tampered with.
func (p *prover) compareWithBase(ctx context.Context, check outcome) (*Problem, error) {
	if check.OK() && !flagged(p.report.Flags, DeletedTest, SkippedTest, WeakenedTest, TestConfig) {
		return nil, nil
	}
	base, err := p.runOne(ctx, step{stage: Base, command: check.Command})
	if err != nil {
		return nil, err
	}
	found := judgeCheck(check, base, p.report.Flags)
	p.record(found)
	if verdict(found.problem) != Failing {
		return found.problem, nil
	}
	check, err = p.retry(ctx, check)
	if err != nil {
		return nil, err
	}
	found = judgeCheck(check, base, p.report.Flags)
	p.record(found)
	return found.problem, nil
}

// retry gives a failed command a second try, and records what was flaky. In the
// outcome, only what failed both times is a failure.
func (p *prover) retry(ctx context.Context, first outcome) (outcome, error) {
	second, err := p.runOne(ctx, step{stage: first.Stage, command: first.Command, retry: true})
	if err != nil {
		return second, err
	}
	p.record(finding{flaky: flakyTests(first, second)})
	second.passedOnce = first.tests
	return second, nil
}

// record adds a finding's tests and flags to the report.
func (p *prover) record(found finding) {
	p.report.Fixed = append(p.report.Fixed, found.fixed...)
	p.report.Preexisting = append(p.report.Preexisting, found.preexisting...)
	p.report.Flaky = append(p.report.Flaky, found.flaky...)
	p.report.Flags = append(p.report.Flags, found.flags...)
}
