package resolver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// pullJob is what all jobs on a pull request share.
type pullJob struct {
	pull    github.PullRequest
	leftOut []string
}

func (*pullJob) refs(request trigger.Trigger) []string {
	return []string{checkout.PullRef(request.Number)}
}

func (j *pullJob) onFork() bool { return j.pull.Fork }

// readPull reads the pull request and its conversation, while more is read.
func (j *pullJob) readPull(ctx context.Context, r *run, more func() error) error {
	var group errgroup.Group
	group.Go(func() (err error) { j.leftOut, err = r.readIssue(ctx); return err })
	group.Go(func() (err error) { j.pull, err = r.client.PullRequest(ctx, r.Trigger.Number); return err })
	group.Go(more)
	return group.Wait()
}

// admitPull refuses an act that has been carried out: GitHub sends an event for
// each part of a review, and may send any event twice.
func (j *pullJob) admitPull(r *run) error {
	if j.pull.Closed {
		return trigger.TargetClosed
	}
	if r.Trigger.Key != "" && slices.ContainsFunc(r.markers, func(earlier report.Marker) bool {
		return earlier.Trigger == r.Trigger.Key && earlier.Delivered
	}) {
		return trigger.Ignored("an earlier run has carried out this request")
	}
	r.noticeLeftOut(j.leftOut)
	return nil
}

// planHead starts the task at the pull request's head, with no branch to push
// to. It adds the base, and any more branches, to heads.
func (j *pullJob) planHead(ctx context.Context, r *run, heads map[string]string, more ...string) (err error) {
	task, frozen := &r.task, cmp.Or(r.config.Base, r.Trigger.DefaultBranch)
	branches := append(more, j.pull.Base, frozen)
	if !j.pull.Fork {
		branches = append(branches, j.pull.Head) // the pull ref follows it with a delay
	}
	if err := r.fetchBranches(ctx, heads, branches...); err != nil {
		return err
	}
	if task.Frozen = heads[checkout.BranchRef(frozen)]; task.Frozen == "" {
		return noSuchBase(frozen)
	}
	head, base := heads[checkout.BranchRef(j.pull.Head)], heads[checkout.BranchRef(j.pull.Base)]
	if j.pull.Fork {
		if head, err = j.approvedHead(ctx, r, heads[checkout.PullRef(j.pull.Number)]); err != nil {
			return err
		}
	}
	if head == "" || base == "" {
		return errors.New("the pull request's head or base is gone")
	}
	task.Pull, task.Base, task.Target = j.pull.Number, j.pull.Base, Branch{Head: head}
	task.Start, task.Parent, task.Before = head, head, head
	task.MergeBase, err = r.git.MergeBase(ctx, base, head)
	return err
}

// approvedHead returns the commit of a fork that the sender had before them.
// Its owner, who needs no access here, may have pushed another since.
func (j *pullJob) approvedHead(ctx context.Context, r *run, latest string) (head string, err error) {
	at := r.Trigger.At
	if head = r.Trigger.HeadSHA; head == "" && !at.IsZero() {
		if head, err = r.client.HeadAt(ctx, j.pull, at); err != nil {
			return "", err
		} else if head == "" {
			return latest, r.checkDate(latest, at)
		}
	}
	if head == "" || head == latest {
		return latest, nil
	}
	fetched, err := r.git.Fetch(ctx, head)
	if err == nil && fetched[head] == "" {
		err = errForkMoved
	}
	r.notice("Left out, because it came after the request: what was pushed since commit %s.", head)
	return head, err
}

var errForkMoved = errors.New("the fork's head has moved since the request: look at it, and ask again")

// checkDate is all that can be done for a fork whose pushes GitHub does not show.
func (r *run) checkDate(head string, asked time.Time) error {
	commit, err := r.git.Commit(head)
	if err == nil && commit.Time.After(asked) {
		return errForkMoved
	}
	r.notice("The fork's pushes could not be read. Commit %s was used, which is dated before the request.", head)
	return err
}

func (*pullJob) resume(ctx context.Context, r *run) error { return r.refetch(ctx) }

// onPull names the pull request in an outcome.
func (j *pullJob) onPull(outcome Outcome) Outcome {
	outcome.PullRequestURL, outcome.PullRequestNumber = j.pull.URL, j.pull.Number
	return outcome
}

// pushToPull puts a proven change on top of the head. The outcome is Updated if
// it got there.
func (j *pullJob) pushToPull(ctx context.Context, r *run, done *result, message string) (Outcome, error) {
	if done.proof.Verdict == proof.Failing {
		return r.setAsideFailing(ctx, done)
	}
	outcome, err := r.pushProven(ctx, done, message)
	if err == nil && outcome.Kind == report.Pushed {
		outcome.Kind, outcome.Message = report.Updated, done.Summary
		outcome = j.onPull(outcome)
	}
	return outcome, err
}

func noSuchBase(name string) error {
	return &SettingError{fmt.Errorf("base: the repository has no branch %q", name)}
}

// onOwnBranch says whether the head is a branch of the kind that the bot makes.
func (j *pullJob) onOwnBranch(prefix string) bool {
	return !j.pull.Fork && strings.HasPrefix(j.pull.Head, prefix)
}
