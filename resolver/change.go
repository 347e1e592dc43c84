package resolver

import (
	"context"
	"fmt"
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/bench"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

const maxLoggedPatch = 256 << 10

// export returns the agent's change, less what may not be published, and names all that it lacks.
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
	return change, slices.Concat(export.Omitted, held), err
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
	change, omitted, err := r.screen(ctx, export)
	if err != nil {
		return err
	}
	if done.tree != change.Tree {
		done.tree, done.proof = change.Tree, nil
	}
	leftOut, held := split(omitted, checkout.Reason.Guessed)
	done.leftOut, done.heldBack = omitted, len(held) > 0
	fact, err := r.savePatch(ctx, change.Tree)
	if err != nil {
		return err
	}
	fact.HeldBack, fact.LeftOut = held, leftOut
	if err := r.record(fact); err != nil {
		return err
	}
	return lost
}

// savePatch keeps a screened tree as the run's patch, and describes it.
func (r *run) savePatch(ctx context.Context, tree string) (report.Change, error) {
	change, err := r.git.Compare(ctx, r.task.Parent, tree)
	if err != nil {
		return report.Change{}, err
	}
	var patch []byte
	if !change.Empty() {
		if patch, err = r.git.PatchFile(ctx, change); err != nil {
			return report.Change{}, err
		}
	}
	if err := r.folder.SavePatch(r.ID, patch); err != nil {
		r.notice("The patch could not be saved: %s", plain(err.Error()))
	}
	return report.Change{Files: change.Files, Patch: text.Start(string(patch), maxLoggedPatch)}, nil
}

// checkpoint keeps the screened change where a killed process leaves it: in the
// Checkpoint of a run that can resume, and else as the patch. It returns what
// the change lacks.
func (r *run) checkpoint(ctx context.Context, export bench.Export) ([]checkout.Omission, error) {
	change, omitted, err := r.screen(ctx, export)
	if err != nil {
		return nil, err
	}
	if change.Tree != r.checkpointed {
		r.checkpointed = "" // a save that fails may still have taken effect
		if err := r.saveChange(ctx, change); err != nil {
			return nil, err
		}
		r.checkpointed = change.Tree
	}
	_, work := split(omitted, checkout.Reason.Routine)
	if before, _ := logged[unsaved](r); !slices.Equal(before, work) {
		err = r.record(unsaved(work))
	}
	return omitted, err
}

func (r *run) saveChange(ctx context.Context, change checkout.Change) error {
	if r.Checkpoint == nil {
		_, err := r.savePatch(ctx, change.Tree)
		return err
	}
	saved, err := r.git.Save(change)
	if err != nil {
		return err
	}
	return r.Checkpoint.Save(ctx, saved)
}

// unsaved is the agent's work that the last checkpoint lacks.
type unsaved []checkout.Omission

// Topic implements report.Fact.
func (unsaved) Topic() string { return "unsaved" }

// nameUnsaved tells the maintainer and the model what an interruption has cost.
func (r *run) nameUnsaved(ctx context.Context, conversation *agentcore.Conversation) error {
	lost, _ := logged[unsaved](r)
	if len(lost) == 0 {
		return nil
	}
	for _, omission := range lost {
		r.notice("%s was left out (%s), and did not outlast an interruption.", code(omission.Path), omission.Reason)
	}
	// A message would reopen finished work.
	if conversation.State().Status != event.Finished {
		news := prompts.Render("task/not-restored", lost[:min(len(lost), maxTold)])
		if err := conversation.SendContext(ctx, event.Message{Cause: causeUnsaved, Text: news}); err != nil {
			return err
		}
	}
	return r.record(unsaved{})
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
