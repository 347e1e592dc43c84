package proof

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// job is some commands that run, one after another, in a fresh sandbox.
type job struct {
	commands []string
	began    time.Time
	cancel   context.CancelCauseFunc
	// prepared is closed once the tree's set-up is over.
	prepared, ended chan struct{}

	// These are set once it has ended. There are no outcomes if the tree's set-up failed.
	tree     Tree
	outcomes []outcome
	err      error
}

// errTooSlow ends a job that is not worth more waiting.
var errTooSlow = errors.New("too slow")

func (r runner) start(ctx context.Context, prepare func(context.Context) (Tree, error), commands []string) *job {
	j := &job{commands: commands, began: time.Now(), prepared: make(chan struct{}), ended: make(chan struct{})}
	ctx, j.cancel = context.WithCancelCause(ctx)
	go func() {
		defer close(j.ended)
		defer j.cancel(nil)
		j.tree, j.err = prepare(ctx)
		close(j.prepared)
		if j.err == nil && j.tree.FailedSetup == nil && len(commands) > 0 {
			j.outcomes, j.err = r.runAll(ctx, j.tree, commands)
		}
		if j.err != nil && errors.Is(context.Cause(ctx), errTooSlow) {
			j.outcomes, j.err = timedOut(commands, time.Since(j.began)), nil
		}
	}()
	return j
}

func (r runner) runAll(ctx context.Context, tree Tree, commands []string) (outcomes []outcome, err error) {
	sandbox, err := tree.Open(ctx)
	if err != nil {
		return nil, fmt.Errorf("open a sandbox: %w", err)
	}
	defer func() { err = errors.Join(err, sandbox.Close()) }()
	for _, command := range commands {
		result, err := r.execute(ctx, sandbox, command)
		outcomes = append(outcomes, result)
		if err != nil {
			return outcomes, err
		}
	}
	return outcomes, nil
}

func timedOut(commands []string, after time.Duration) []outcome {
	var outcomes []outcome
	for _, command := range commands {
		outcomes = append(outcomes, outcome{Run: Run{Command: command, ExitCode: -1, TimedOut: true, Duration: after}})
	}
	return outcomes
}

func (j *job) stop(cause error) {
	j.cancel(cause)
	<-j.ended
}
