package resolver

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/bench"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

const maxLoggedPatch = 256 << 10

// export returns the agent's change, less what may not be published.
func (r *run) export(ctx context.Context) (checkout.Change, []checkout.Omission, error) {
	export, err := r.bench.Export(ctx)
	if err != nil {
		return checkout.Change{}, nil, err
	}
	return r.screen(ctx, export)
}

func (r *run) screen(ctx context.Context, export bench.Export) (checkout.Change, []checkout.Omission, error) {
	protected, err := security.NewPathMatcher(r.config.Rules().ProtectedPaths)
	if err != nil {
		return checkout.Change{}, nil, err
	}
	change, held, err := r.git.Screen(ctx, export.Change, checkout.Rules{Protected: protected.Match, Secret: r.secrets.Contains})
	omitted := slices.DeleteFunc(slices.Clone(export.Omitted), func(omission checkout.Omission) bool { return omission.Reason.Routine() })
	return change, append(omitted, held...), err
}

// collect takes the agent's files out of the sandbox and saves them as a patch,
// also after a cancel. If the sandbox is gone, it takes their last copy and
// still returns the error.
func (r *run) collect(ctx context.Context, done *result) error {
	if !r.job.pushes() {
		done.tree = r.tree(r.task.Start)
		return nil
	}
	ctx, cancel := graceful(ctx)
	defer cancel()
	export, lost := r.bench.Export(ctx)
	if lost != nil {
		last := r.bench.LastExport()
		if last == nil {
			return lost
		}
		export, lost = *last, fmt.Errorf("the agent's files could not be read: %w", lost)
		r.notice("The saved work is an earlier copy, and may lack the last steps.")
	}
	change, held, err := r.screen(ctx, export)
	if err != nil {
		return err
	}
	if done.tree != change.Tree {
		done.tree, done.proof = change.Tree, nil
	}
	done.heldBack = len(held) > 0
	for _, omission := range export.Omitted {
		if omission.Reason == checkout.ReasonSetupEdited {
			r.notice("Left out %s: %s.", code(omission.Path), omission.Reason)
		}
	}
	return cmp.Or(r.recordChange(ctx, change.Tree, held), lost)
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

// noticeCheckpoint tells of paid work that a resumed run will not deliver.
func (r *run) noticeCheckpoint(ctx context.Context) {
	if r.Checkpoint != nil && r.resumed {
		if saved, _ := r.Checkpoint.Load(ctx); saved != nil {
			r.noticePatch()
		}
	}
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
