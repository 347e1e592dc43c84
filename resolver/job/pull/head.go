package pull

import (
	"context"
	"errors"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

var errForkMoved = errors.New("the fork's head has moved since the request: look at it, and ask again")

// AtHead returns a task that starts at the pull request's head, and has no branch to push to.
func (p Pull) AtHead(ctx context.Context, scope job.Scope) (record.Task, error) {
	frozen, err := scope.Frozen(ctx)
	if err != nil {
		return record.Task{}, err
	}
	branches := []string{p.Base}
	if !p.Fork {
		branches = append(branches, p.Head) // the pull ref follows it with a delay
	}
	heads, err := scope.Heads(ctx, branches...)
	if err != nil {
		return record.Task{}, err
	}
	base, head := heads[p.Base], heads[p.Head]
	if p.Fork {
		if head, err = p.approvedHead(ctx, scope); err != nil {
			return record.Task{}, err
		}
	}
	if head == "" || base == "" {
		return record.Task{}, errors.New("the pull request's head or base is gone")
	}
	mergeBase, err := scope.Git.MergeBase(ctx, base, head)
	return record.Task{
		Trusted: scope.Trusted, Frozen: frozen,
		Start: head, Before: head, Parent: head, Target: record.Branch{Head: head},
		Base: p.Base, Pull: p.Number, MergeBase: mergeBase,
	}, err
}

// approvedHead returns the commit of a fork that the sender had before them.
// Its owner, who needs no access here, may have pushed another since.
func (p Pull) approvedHead(ctx context.Context, scope job.Scope) (string, error) {
	ref := git.PullRef(p.Number)
	fetched, err := scope.Git.Fetch(ctx, ref)
	if err != nil {
		return "", err
	}
	latest, approved, at := fetched[ref], p.Request.Trigger.HeadSHA, p.Request.Trigger.At
	if approved == "" && !at.IsZero() {
		if approved, err = p.Forge.HeadAt(ctx, p.PullRequest, at); err != nil {
			return "", err
		}
		if approved == "" {
			return latest, checkDate(scope, latest, at)
		}
	}
	if approved == "" || approved == latest {
		return latest, nil
	}
	record.Tellf(scope.Log, "Left out, because it came after the request: what was pushed since commit %s.", approved)
	fetched, err = scope.Git.Fetch(ctx, approved)
	if err == nil && fetched[approved] == "" {
		err = errForkMoved
	}
	return approved, err
}

// checkDate is all that can be done for a fork whose pushes GitHub does not show.
func checkDate(scope job.Scope, head string, asked time.Time) error {
	commit, err := scope.Git.Commit(head)
	if err == nil && commit.Time.After(asked) {
		return errForkMoved
	}
	const unread = "The fork's pushes could not be read. Commit %s was used, which is dated before the request."
	record.Tellf(scope.Log, unread, head)
	return err
}
