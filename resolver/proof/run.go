package proof

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

// attempt is a command to run in a fresh sandbox.
type attempt struct {
	stage   Stage
	command string
	retry   bool
}

// key is the same for attempts that run the same command on the same tree.
func (a attempt) key() attempt {
	if a.stage == Check {
		a.stage = After
	}
	return a
}

// outOfTime ends a proof whose deadline has come.
type outOfTime struct{ command, output string }

func (e *outOfTime) Error() string { return "out of time in " + e.command }

// brokenSetup ends a proof whose change breaks the set-up.
type brokenSetup struct{ output string }

func (e *brokenSetup) Error() string { return "the change breaks the set-up" }

// runOne runs a command in a fresh sandbox, unless its outcome is known.
func (p *prover) runOne(ctx context.Context, a attempt) (result outcome, err error) {
	if known, ok := p.finished[a.key()]; ok {
		if known.Stage != a.stage {
			known.Stage = a.stage
			p.report.Runs = append(p.report.Runs, known.Run)
		}
		return known, nil
	}
	err = p.inSandbox(ctx, a, func(sandbox workspace.Workspace) error {
		result, err = p.execute(ctx, sandbox, a, 0)
		return err
	})
	return result, err
}

// runAll runs the parts of a check in one fresh sandbox.
func (p *prover) runAll(ctx context.Context, stage Stage, commands []string) ([]outcome, error) {
	if len(commands) == 0 {
		return nil, nil
	}
	if len(commands) == 1 {
		result, err := p.runOne(ctx, attempt{stage: stage, command: commands[0]})
		return []outcome{result}, err
	}
	var outcomes []outcome
	err := p.inSandbox(ctx, attempt{stage: stage, command: commands[0]}, func(sandbox workspace.Workspace) error {
		for _, command := range commands {
			result, err := p.execute(ctx, sandbox, attempt{stage: stage, command: command}, 0)
			if err != nil {
				return err
			}
			outcomes = append(outcomes, result)
		}
		return nil
	})
	return outcomes, err
}

// runBefore runs the test command without the change, and again if that would
// prove it: one failure may be chance. A bug may be an endless loop, so these
// runs get a limit that leaves time for the check.
func (p *prover) runBefore(ctx context.Context, after outcome, passing []string) (first, second outcome, err error) {
	limit := max(10*after.Duration, time.Minute)
	if deadline, ok := ctx.Deadline(); ok {
		limit = max(min(limit, time.Until(deadline)/2), time.Millisecond)
	}
	a := attempt{stage: Before, command: p.TestCommand}
	err = p.inSandbox(ctx, a, func(sandbox workspace.Workspace) error {
		if first, err = p.execute(ctx, sandbox, a, limit); err != nil || len(first.with(results.Failed, passing)) == 0 {
			return err
		}
		a.retry = true
		second, err = p.execute(ctx, sandbox, a, limit)
		return err
	})
	return first, second, err
}

// inSandbox gives use a fresh sandbox that is set up for the attempt's tree.
func (p *prover) inSandbox(ctx context.Context, a attempt, use func(workspace.Workspace) error) error {
	setupFailure, err := p.withSandbox(ctx, a, func(sandbox workspace.Workspace, setup outcome) (bool, error) {
		if !setup.OK() && a.key().stage == After && !p.setupJudged {
			return false, nil
		}
		return true, use(sandbox)
	})
	if setupFailure == nil || err != nil {
		return err
	}
	// A set-up that fails on the base too is not the change's fault, and the
	// tests may work without it.
	_, err = p.withSandbox(ctx, attempt{stage: Base, command: p.Setup}, func(sandbox workspace.Workspace, setup outcome) (_ bool, err error) {
		if !p.Stale {
			setup, err = p.runSetup(ctx, sandbox)
		}
		if err == nil && setup.OK() {
			err = &brokenSetup{setupFailure.Output}
		}
		return true, err
	})
	if err != nil {
		return err
	}
	p.setupJudged = true
	return p.inSandbox(ctx, a, use)
}

// withSandbox returns the outcome of the set-up if use declines the sandbox.
func (p *prover) withSandbox(ctx context.Context, a attempt, use func(workspace.Workspace, outcome) (bool, error)) (declined *outcome, err error) {
	defer func() {
		if late := (*outOfTime)(nil); err != nil && !errors.As(err, &late) && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = &outOfTime{command: a.command}
		}
	}()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	include := func(name string) bool { return a.stage != Base && (a.stage != Before || isTestFile(name)) }
	sandbox, err := p.Open(ctx, include)
	if err != nil {
		return nil, fmt.Errorf("open a sandbox: %w", err)
	}
	defer func() { err = errors.Join(err, sandbox.Close()) }()

	if a.stage == Before {
		if err := p.graftInlineTests(ctx, sandbox); err != nil {
			return nil, err
		}
	}
	var setup outcome
	if p.Setup != "" && (p.Stale || slices.ContainsFunc(p.Paths, func(name string) bool { return isManifest(name) && include(name) })) {
		if setup, err = p.runSetup(ctx, sandbox); err != nil {
			return nil, err
		}
	}
	if used, err := use(sandbox, setup); used || err != nil {
		return nil, err
	}
	return &setup, nil
}
