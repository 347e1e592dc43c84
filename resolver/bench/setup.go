package bench

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/proof"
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

// setUp installs the dependencies, freezes the result and lays the agent's
// files over it.
func (b *Bench) setUp(ctx context.Context) error {
	if err := b.checkedOut.wait(ctx); err != nil {
		return err
	}
	err := b.install(ctx, b.base)
	if err == nil && (b.commands.Setup != "" || b.options.Sandbox.Start != "") {
		err = b.worktree.Snapshot(ctx, b.base)
	}
	b.baseInUse.Lock()
	err = cmp.Or(err, b.base.Close())
	b.base = nil
	b.baseInUse.Unlock()
	if err != nil {
		return err
	}

	start := cmp.Or(b.options.Resume, b.options.Start)
	if b.layer, err = b.openLayer(ctx, start); err != nil || start == b.options.Frozen {
		return err
	}
	if b.options.Head != b.options.Frozen {
		// So that the agent's `git diff` shows its own work only. The export does not depend on it.
		if _, err := b.layer.Run(ctx, workspace.Command{Args: []string{"git", "reset", "--quiet", b.options.Head}, Timeout: time.Minute}); err != nil {
			return err
		}
	}
	if stale, err := b.manifestsDiffer(ctx, start); err != nil || !stale {
		return err
	}
	return b.install(ctx, b.layer)
}

func (b *Bench) install(ctx context.Context, where workspace.Workspace) error {
	if b.commands.Setup == "" {
		return nil
	}
	result, err := withSecrets{where, b.options.Secrets}.Run(ctx, workspace.Command{
		Args: []string{"bash", "-c", b.commands.Script(b.commands.Setup)}, Timeout: max(time.Until(b.options.SetupDeadline), time.Second),
	})
	if b.failure = nil; err == nil && (result.ExitCode != 0 || result.TimedOut) {
		shaping := output.Options{Limit: output.DefaultLimit, Secrets: b.options.Secrets}
		b.failure = &Failure{b.commands.Setup, output.Of(ctx, where, result, shaping), result.ExitCode, result.TimedOut}
	}
	return err
}

// openLayer returns a fresh sandbox with these files over the frozen state.
func (b *Bench) openLayer(ctx context.Context, tree string) (workspace.Workspace, error) {
	layer, err := b.site.Layer(ctx)
	if err != nil || tree == b.options.Frozen {
		return layer, err
	}
	if err := b.worktree.Apply(ctx, layer, tree); err != nil {
		return nil, cmp.Or(err, layer.Close())
	}
	return layer, nil
}

func (b *Bench) manifestsDiffer(ctx context.Context, tree string) (bool, error) {
	if tree == b.options.Frozen {
		return false, nil
	}
	change, err := b.options.Git.Compare(ctx, b.options.Frozen, tree)
	return proof.AffectSetup(paths(change)), err
}

func paths(change checkout.Change) []string {
	var names []string
	for _, file := range change.Files {
		names = append(names, file.Paths()...)
	}
	return names
}
