package proof

import (
	"context"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

// step is a command to run in a fresh sandbox.
type step struct {
	stage   Stage
	command string
	retry   bool
}

// key is the same for steps that run the same command on the same tree.
func (s step) key() step {
	if s.stage == Check {
		s.stage = After
	}
	return s
}

// outOfTime ends a proof whose deadline has come.
type outOfTime struct{ command, output string }

func (e *outOfTime) Error() string { return "out of time in " + e.command }

// runOne runs a command in a fresh sandbox, unless its outcome is known.
func (p *prover) runOne(ctx context.Context, s step) (result outcome, err error) {
	if known, ok := p.finished[s.key()]; ok {
		if known.Stage != s.stage {
			known.Stage = s.stage
			p.report.Runs = append(p.report.Runs, known.Run)
		}
		return known, nil
	}
	err = p.inSandbox(ctx, s, func(sandbox workspace.Workspace) error {
		result, err = p.execute(ctx, sandbox, s, 0)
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
		result, err := p.runOne(ctx, step{stage: stage, command: commands[0]})
		return []outcome{result}, err
	}
	var outcomes []outcome
	err := p.inSandbox(ctx, step{stage: stage, command: commands[0]}, func(sandbox workspace.Workspace) error {
		for _, command := range commands {
			result, err := p.execute(ctx, sandbox, step{stage: stage, command: command}, 0)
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
	s := step{stage: Before, command: p.TestCommand}
	err = p.inSandbox(ctx, s, func(sandbox workspace.Workspace) error {
		first, err = p.execute(ctx, sandbox, s, limit)
		if err != nil || len(first.with(results.Failed, passing)) == 0 {
			return err
		}
		s.retry = true
		second, err = p.execute(ctx, sandbox, s, limit)
		return err
	})
	return first, second, err
}
