package resolver

import (
	"context"
	"slices"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

const maxLoggedPatch = 256 << 10

// export returns the agent's change, less what may not be published.
func (r *run) export(ctx context.Context) (checkout.Change, []checkout.Omission, error) {
	change, omitted, err := r.bench.Export(ctx)
	if err != nil {
		return change, nil, err
	}
	protected, err := security.NewPathMatcher(r.config.Rules().ProtectedPaths)
	if err != nil {
		return change, nil, err
	}
	change, held, err := r.git.Screen(ctx, change, checkout.Rules{Protected: protected.Match, Secret: r.secrets.Contains})
	omitted = slices.DeleteFunc(omitted, func(omission checkout.Omission) bool { return omission.Reason.Routine() })
	return change, append(omitted, held...), err
}

// collect takes the agent's files out of the sandbox and saves them as a
// patch, also after a cancel. It returns their tree.
func (r *run) collect(ctx context.Context) (tree string, heldBack bool, err error) {
	if !r.job.pushes() {
		return r.tree(r.task.Start), false, nil
	}
	ctx, cancel := graceful(ctx)
	defer cancel()
	change, held, err := r.export(ctx)
	if err != nil {
		return "", false, err
	}
	return change.Tree, len(held) > 0, r.recordChange(ctx, change.Tree, held)
}

func (r *run) recordChange(ctx context.Context, tree string, held []checkout.Omission) error {
	change, err := r.git.Compare(ctx, r.task.Parent, tree)
	if err != nil {
		return err
	}
	var patch []byte
	if !change.Empty() {
		if patch, err = r.git.PatchFile(ctx, change); err != nil {
			return err
		}
	}
	if err := r.folder.SavePatch(r.ID, patch); err != nil {
		r.notice("The patch could not be saved: %s", plain(err.Error()))
	}
	return r.record(report.Change{Files: change.Files, HeldBack: held, Patch: text.Start(string(patch), maxLoggedPatch)})
}

// prove leaves a little of the run's time for publishing.
func (r *run) prove(ctx context.Context, done *result) error {
	if err := r.record(report.Proving); err != nil {
		return err
	}
	timeout := r.config.Timeout
	ctx, cancel := context.WithDeadline(ctx, r.began.Add(timeout-min(timeout/20, 30*time.Second)))
	defer cancel()
	done.proof = nil
	evidence, err := r.bench.Prove(ctx, r.task.Before, done.tree, done.TestCommand)
	if err != nil {
		return err
	}
	if r.task.Updating {
		if evidence.Flags, err = r.ownFlags(context.WithoutCancel(ctx), evidence.Flags, done.tree); err != nil {
			return err
		}
	}
	done.proof = &report.Proof{Report: evidence, Before: r.task.Before, Tree: done.tree}
	return r.record(*done.proof)
}

// checkpoint runs before a step's result is logged, so the log never tells of
// a change that a resumed run would lack.
func (r *run) checkpoint(ctx context.Context) error {
	if r.Checkpoint == nil || !r.job.pushes() {
		return nil
	}
	change, _, err := r.export(ctx)
	if err != nil || change.Tree == r.checkpointed {
		return err
	}
	saved, err := r.git.Save(change)
	if err != nil {
		return err
	}
	r.checkpointed = change.Tree
	return r.Checkpoint.Save(ctx, saved)
}

// restore returns the tree of the last checkpoint, or "" if there is none.
func (r *run) restore(ctx context.Context) (string, error) {
	if r.Checkpoint == nil {
		return "", nil
	}
	saved, err := r.Checkpoint.Load(ctx)
	if err != nil || saved == nil {
		r.checkpointed = r.tree(r.task.Start)
		return "", err
	}
	change, err := r.git.Restore(ctx, saved)
	r.checkpointed = change.Tree
	return change.Tree, err
}
