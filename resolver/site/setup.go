package site

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// Failure is a set-up command that did not succeed. The run goes on without it.
type Failure struct {
	Command, Output string
	ExitCode        int
	TimedOut        bool
	Duration        time.Duration
	// Refused are the hosts that it may have failed for.
	Refused []string
}

// Summary says in a few words how the command ended.
func (f Failure) Summary() string {
	if f.TimedOut {
		return "it took more than half of the run's time"
	}
	return fmt.Sprint("exit status ", f.ExitCode)
}

// setUp installs the dependencies and freezes the result.
func (s *Site) setUp(ctx context.Context) (*Failure, error) {
	worktree, err := s.checkoutWithHistory(ctx)
	if err != nil {
		return nil, err
	}
	failure, err := s.install(ctx, s.base, s.commands)
	if err == nil && (s.commands.Setup != "" || s.options.Sandbox.Start != "") {
		err = worktree.Snapshot(ctx, s.base)
	}
	s.baseInUse.Lock()
	defer s.baseInUse.Unlock()
	err = errors.Join(err, s.base.Close())
	s.base = nil
	return failure, err
}

func (s *Site) install(ctx context.Context, where workspace.Workspace, commands recipe.Recipe) (*Failure, error) {
	if commands.Setup == "" {
		return nil, nil
	}
	began, refused := time.Now(), s.Refused()
	result, err := withSecrets{where, s.options.Secrets}.Run(ctx, workspace.Command{
		Args:    []string{"bash", "-c", commands.Script(commands.Setup)},
		Timeout: max(s.options.SetupDeadline.Sub(s.opened), time.Second),
	})
	if err != nil || result.ExitCode == 0 && !result.TimedOut {
		return nil, err
	}
	shown := output.Of(ctx, where, result, output.Options{Limit: output.DefaultLimit, Secrets: s.options.Secrets})
	return &Failure{
		Command: commands.Setup, Output: shown, ExitCode: result.ExitCode, TimedOut: result.TimedOut,
		Duration: time.Since(began), Refused: refusedDuring(refused, s.Refused(), shown),
	}, nil
}
