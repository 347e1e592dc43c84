package resolver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/state"
)

// withholdSecret ends a run whose change push protection has blocked. The other
// files are saved, and the patch has only what GitHub has taken.
func (r *run) withholdSecret(ctx context.Context, done *result, refusal error) (Outcome, error) {
	moving := r.folder.Withhold(r.ID)
	outcome := Outcome{Kind: report.Failed, Withheld: true}
	var files, links []string
	for err := refusal; checkout.RefusalOf(err) == checkout.RefusedSecret; {
		paths, more := checkout.Blocked(err)
		files, links = append(files, paths...), append(links, more...)
		blocked := func(path string) bool { return slices.Contains(paths, path) }
		if held, _ := r.holdBack(ctx, done, blocked, checkout.ReasonBlocked); !held {
			break
		}
		var branch string
		if branch, err = r.pushAside(ctx, done); err == nil && branch != "" {
			outcome = r.onBranch(outcome, branch)
			moving = errors.Join(moving, r.recordChange(ctx, done.tree))
		} else if handedOver(ctx, err) {
			return Outcome{}, ErrHandedOver
		}
	}
	r.marker.Note = "GitHub's push protection found a secret in the last run's change, so these files were left out: " +
		strings.Join(files, ", ") + ". Do not write anything that looks like a real credential."
	outcome.Reason = fmt.Sprintf("GitHub's push protection found a secret in the change. "+
		"The model's text and the full log may hold it too, so they are only in %s of the state folder. "+
		"If the secret is real, revoke it", state.WithheldPath(r.ID))
	if len(links) > 0 {
		outcome.Reason += ". If it is not, allow it at " + links[0]
	}
	return outcome, errors.Join(refusal, moving)
}

// holdBack takes the files that the server has refused out of the result, and
// reports whether there were any.
func (r *run) holdBack(ctx context.Context, done *result, refused func(string) bool, why checkout.Reason) (bool, error) {
	own := r.task.Parent
	if r.task.Updating {
		own = r.task.Start
	}
	change, err := r.git.Compare(ctx, own, done.tree)
	if err != nil {
		return false, err
	}
	earlier, _ := logged[report.Change](r)
	held := earlier.HeldBack
	rest, err := r.git.Subset(ctx, change, func(file checkout.FileChange) bool {
		keep := !slices.ContainsFunc(file.Paths(), refused)
		if !keep {
			held = append(held, checkout.Omission{Path: file.Path, Reason: why})
		}
		return keep
	})
	if err != nil || rest.Tree == change.Tree {
		return false, err
	}
	done.tree, done.heldBack = rest.Tree, true
	return true, r.record(report.Change{Files: rest.Files, HeldBack: held, LeftOut: earlier.LeftOut})
}

func (r *run) recordChange(ctx context.Context, tree string) error {
	earlier, _ := logged[report.Change](r)
	change, err := r.savePatch(ctx, tree)
	if err != nil {
		return err
	}
	change.HeldBack, change.LeftOut = earlier.HeldBack, earlier.LeftOut
	return r.record(change)
}

// avoidWorkflows changes the result so that a token that may not change workflows
// can push it, and reports whether it could. Either the change has a workflow,
// or one has changed on the base since the run began.
func (r *run) avoidWorkflows(ctx context.Context, done *result) (bool, error) {
	isWorkflow := func(path string) bool { return strings.HasPrefix(path, workflows) }
	if held, err := r.holdBack(ctx, done, isWorkflow, checkout.ReasonWorkflow); held || err != nil {
		return done.tree != r.tree(r.task.Parent), err
	}
	if r.task.hasPullRequest() || r.task.Parent != r.task.Before {
		return false, nil
	}
	ref := checkout.BranchRef(r.task.Base)
	heads, err := patiently(ctx, r, func() (map[string]string, error) { return r.git.Fetch(ctx, ref) })
	if err != nil || heads[ref] == "" || heads[ref] == r.task.Parent {
		return false, err
	}
	change, err := r.git.Compare(ctx, r.task.Parent, done.tree)
	if err != nil {
		return false, err
	}
	rebased, conflicts, err := r.git.Rebase(ctx, change, heads[ref])
	if err != nil {
		return false, err
	} else if len(conflicts) > 0 {
		r.notice("A workflow changed on %s during the run, and the change conflicts with that branch now. Ask again.", code(r.task.Base))
		return false, nil
	}
	r.task.Parent, r.task.Before, done.tree = heads[ref], heads[ref], rebased.Tree
	r.notice("A workflow changed on %s during the run, so the change was moved onto commit %s.", code(r.task.Base), heads[ref])
	return true, r.recordChange(ctx, done.tree)
}
