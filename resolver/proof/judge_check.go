package proof

import (
	"context"
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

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
	if check.OK() && !p.flagged(DeletedTest, SkippedTest, WeakenedTest, TestConfig) {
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
	// Where the base's failure names no test, the one that is gone may have been it.
	if !base.OK() && base.tests.Count(results.Failed) == 0 && check.OK() && p.flagged(DeletedTest, SkippedTest) {
		return base.problem(HiddenFailure, base.failures()), nil
	}
	return p.hiddenFailure(base, check), nil
}

// compare returns no cause when the check has no new failure.
func (p *prover) compare(check, base outcome) (Cause, []string) {
	fresh := p.newFailures(check, base)
	switch {
	case check.OK():
		return "", nil
	case len(fresh) > 0:
		return CheckFails, fresh
	case check.Failed > 0 && !slices.ContainsFunc(check.failures(), func(name string) bool { return check.passedOnce.Status(name) != results.Passed }):
		return "", nil // each try had another flaky test
	case base.ExitCode == 0 && check.ExitCode != 0:
		return CheckFails, nil
	case len(check.failures()) == 0 || check.tests.Count(results.Passed)+check.tests.Count(results.Failed) == 0:
		return CheckBroken, nil
	}
	return "", nil
}
