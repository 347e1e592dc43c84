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
	failure, err := s.install(ctx, s.base)
	if err == nil && (s.commands.Setup != "" || s.options.Sandbox.Start != "") {
		err = worktree.Snapshot(ctx, s.base)
	}
	s.baseInUse.Lock()
	defer s.baseInUse.Unlock()
	err = errors.Join(err, s.base.Close())
	s.base = nil
	return failure, err
}

func (s *Site) install(ctx context.Context, where workspace.Workspace) (*Failure, error) {
	if s.commands.Setup == "" {
		return nil, nil
	}
	result, err := withSecrets{where, s.options.Secrets}.Run(ctx, workspace.Command{
		Args:    []string{"bash", "-c", s.commands.Script(s.commands.Setup)},
		Timeout: max(time.Until(s.options.SetupDeadline), time.Second),
	})
	if err != nil || result.ExitCode == 0 && !result.TimedOut {
		return nil, err
	}
	shown := output.Of(ctx, where, result, output.Options{Limit: output.DefaultLimit, Secrets: s.options.Secrets})
	return &Failure{s.commands.Setup, shown, result.ExitCode, result.TimedOut}, nil
}

// openSandbox returns a fresh sandbox with these files over the frozen state.
func (s *Site) openSandbox(ctx context.Context, tree string) (workspace.Workspace, error) {
	worktree, err := s.worktree.wait(ctx)
	if err != nil {
		return nil, err
	}
	layer, err := s.sandboxes.Layer(ctx)
	if err != nil || tree == s.options.Frozen {
		return layer, err
	}
	if err := worktree.Apply(ctx, layer, tree); err != nil {
		return nil, errors.Join(err, layer.Close())
	}
	return layer, nil
}

func (s *Site) manifestsDiffer(ctx context.Context, tree string) (bool, error) {
	if tree == s.options.Frozen {
		return false, nil
	}
	change, err := s.options.Git.Compare(ctx, s.options.Frozen, tree)
	return recipe.AffectSetup(change.Paths()), err
}
