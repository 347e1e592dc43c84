package proof

import (
	"context"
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
