package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
	"github.com/issueresolver/issue-resolver/resolver/state"
)

const workflows = ".github/workflows/"

var remedies = map[git.Refusal]string{
	git.RefusedToken:      "the token cannot push: check that it is still valid and has contents: write",
	git.RefusedPermission: "the token cannot push: give it the permission contents: write",
	git.RefusedWorkflows:  "the token may not change workflows: use an App or a token with that permission",
	git.RefusedProtection: "a rule protects the branch: let the bot push to it",
	git.RefusedSignature:  "commits must be signed, which takes an App or the Actions token",
}

// withRemedy adds to a refused push what the maintainer can do about it.
func withRemedy(err error) error {
	if remedy := remedies[git.RefusalOf(err)]; remedy != "" {
		return fmt.Errorf("%s (%w)", remedy, err)
	}
	return err
}

// failed turns an outcome into that of a push that did not succeed.
func (p Publisher) failed(ctx context.Context, work Work, outcome record.Outcome, err error) (record.Outcome, error) {
	if git.RefusalOf(err) == git.RefusedSecret {
		return p.withholdSecret(ctx, work, err)
	}
	record.Tell(p.Log, PatchPlace(p.RunID, p.LogURL))
	err = withRemedy(err)
	outcome.Kind = record.Failed
	outcome.Reason = strings.TrimPrefix(outcome.Reason+"; the push failed: "+err.Error(), "; ")
	return outcome, err
}

// withholdSecret ends a run whose change push protection has blocked. The other
// files are saved, and the patch has only what GitHub has taken.
func (p Publisher) withholdSecret(ctx context.Context, work Work, refusal error) (record.Outcome, error) {
	moving := state.Folder(p.Settings.StateDir).Withhold(p.RunID)
	outcome := record.Outcome{Kind: record.Failed, Withheld: true}
	outcome.Reason = "GitHub's push protection found a secret in the change. " +
		"The model's text and the full log may hold it too, so they are only in " + state.WithheldPath(p.RunID) +
		" of the state folder. If the secret is real, revoke it"
	if _, links := git.Blocked(refusal); len(links) > 0 {
		outcome.Reason += ". If it is not, allow it at " + links[0]
	}
	rest, branch, err := p.pushUnblocked(ctx, work, refusal)
	if interrupt.HandedOver(ctx, err) {
		return record.Outcome{}, interrupt.ErrHandedOver
	}
	if err == nil && branch != "" {
		outcome = p.onBranch(outcome, rest.Task, branch)
	} else {
		rest.Tree = p.Git.TreeOf(rest.Task.Parent)
	}
	saving := work.Attempt.Save(ctx, rest.Task.Parent, rest.Files)
	return outcome, errors.Join(refusal, moving, saving)
}

// pushUnblocked holds back files until GitHub, which names only a few at a time, takes the rest.
func (p Publisher) pushUnblocked(ctx context.Context, work Work, err error) (rest Work, branch string, _ error) {
	for git.RefusalOf(err) == git.RefusedSecret {
		paths, _ := git.Blocked(err)
		blocked := func(path string) bool { return slices.Contains(paths, path) }
		less, held := p.holdBack(ctx, work, blocked, screen.ReasonBlocked)
		if !held {
			break
		}
		work = less
		branch, err = p.pushUnfinished(ctx, work)
	}
	return work, branch, err
}

// holdBack takes the files that the server has refused out of the work, and
// reports whether it could take out any.
func (p Publisher) holdBack(ctx context.Context, work Work, refused func(string) bool, why screen.Reason) (Work, bool) {
	own := work.Task.Parent
	if work.Task.Updating {
		own = work.Task.Start
	}
	change, err := p.Git.Compare(ctx, own, work.Tree)
	if err != nil {
		return work, false
	}
	isRefused := func(file git.FileChange) bool { return slices.ContainsFunc(file.Paths(), refused) }
	rest, err := p.Git.Subset(ctx, change, func(file git.FileChange) bool { return !isRefused(file) })
	if err != nil || rest.Tree == change.Tree {
		return work, false
	}
	omitted := slices.Clone(work.Omitted)
	for _, file := range change.Files {
		if isRefused(file) {
			omitted = append(omitted, screen.Omission{Path: file.Path, Reason: why})
		}
	}
	work.Result = work.WithFiles(attempt.Files{Tree: rest.Tree, Omitted: omitted})
	return work, true
}

// avoidWorkflows alters work whose push was refused for a workflow, and reports
// whether it is worth another push. Either the change has a workflow, or one has
// changed on the base since the run began.
func (p Publisher) avoidWorkflows(ctx context.Context, work Work, refusal error) (Work, bool) {
	if git.RefusalOf(refusal) != git.RefusedWorkflows {
		return work, false
	}
	isWorkflow := func(path string) bool { return strings.HasPrefix(path, workflows) }
	next, altered := p.holdBack(ctx, work, isWorkflow, screen.ReasonWorkflow)
	if !altered {
		next, altered = p.ontoFreshBase(ctx, work)
	}
	if !altered || next.Tree == p.Git.TreeOf(next.Task.Parent) {
		return work, false
	}
	err := work.Attempt.Save(ctx, next.Task.Parent, next.Files)
	return next, err == nil
}

// ontoFreshBase moves work that begins at its base onto what that has become.
func (p Publisher) ontoFreshBase(ctx context.Context, work Work) (Work, bool) {
	task := work.Task
	if task.HasPull() || task.Parent != task.Before {
		return work, false
	}
	ref, base := git.BranchRef(task.Base), record.Code(task.Base)
	heads, _ := Do(ctx, p.Writer, func(*github.Client) (map[string]string, error) { return p.Git.Fetch(ctx, ref) })
	fresh := heads[ref]
	if fresh == "" || fresh == task.Parent {
		return work, false
	}
	moved, err := p.rebase(ctx, work, task.Parent, fresh)
	if err != nil {
		record.Tellf(p.Log, "A workflow changed on %s during the run, and %s. Ask again.", base, record.Plain(err.Error()))
		return work, false
	}
	moved.Task.Before = fresh
	record.Tellf(p.Log, "A workflow changed on %s during the run, so the change was moved onto commit %s.", base, fresh)
	return moved, true
}
