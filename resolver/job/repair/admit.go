package repair

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/job/pull"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

const (
	maxRepairs = 2

	errOldHead trigger.Ignored = "the workflow did not test the pull request's current head"
)

// Admit reads the pull request and the workflow run. The error is a
// trigger.Ignored if there is no call for a repair.
func Admit(ctx context.Context, forge Forge, request job.Request) (job.Job, error) {
	rules, err := request.Rules(ctx)
	if err != nil {
		return nil, err
	}
	if request.Trigger, err = inherit(ctx, forge, request, publish.Names(rules.BranchPrefix)); err != nil {
		return nil, err
	}
	if err := job.AuthorizeLogin(ctx, forge, request.Trigger.Sender); err != nil {
		return nil, err
	}
	j, err := read(ctx, forge, request)
	if err != nil {
		return nil, err
	}
	return j.admitted(rules)
}

// inherit makes a repair a request by whoever asked for the pull request, as of the time when they did.
func inherit(ctx context.Context, forge Forge, request job.Request, names publish.Names) (trigger.Trigger, error) {
	t := request.Trigger
	number, _, ok := names.IssueOf(t.HeadBranch)
	if !ok {
		return t, trigger.NotOwnBranch
	}
	open, err := forge.FindPullRequest(ctx, t.HeadBranch)
	if err != nil {
		return t, err
	}
	if open == nil {
		return t, trigger.Ignored("the branch has no open pull request")
	}
	issue, err := job.ReadSubject(ctx, forge, job.Request{RunID: request.RunID}, number)
	if err != nil {
		return t, err
	}
	asked := opener(issue.Earlier)
	if asked.At.IsZero() {
		return t, trigger.Ignored("there is no record of who asked for the pull request")
	}
	// A run from the command line was asked for by the holder of the credentials.
	t.Number, t.Sender, t.At = open.Number, cmp.Or(asked.Requester, issue.Self.Login), asked.At
	return t, nil
}

// opener returns the last run that opened a pull request, or else the last run:
// CI may fail before the run that opened it has said so. A run that an App asked
// for takes its place by pushing, since no writer has asked for that commit.
func opener(markers []record.Marker) (last record.Marker) {
	for _, marker := range markers {
		mayHavePushed := marker.Outcome == record.Updated || marker.Outcome == ""
		byApp := mayHavePushed && strings.HasSuffix(marker.Requester, "[bot]")
		if byApp || marker.Outcome == record.Opened || last.Outcome != record.Opened {
			last = marker
		}
	}
	return last
}

func read(ctx context.Context, forge Forge, request job.Request) (Job, error) {
	var j Job
	var failed []github.Job
	var reading errgroup.Group
	id := request.Trigger.WorkflowRunID
	reading.Go(func() (err error) { j.Reviewed, err = pull.ReadReviewed(ctx, forge, request); return err })
	reading.Go(func() (err error) { j.workflow, err = forge.WorkflowRun(ctx, id); return err })
	reading.Go(func() (err error) { failed, err = forge.FailedJobs(ctx, id); return err })
	if err := reading.Wait(); err != nil {
		return Job{}, err
	}
	onBase, err := forge.FailedOnBase(ctx, j.workflow, j.BaseSHA)
	for _, each := range failed {
		if slices.Contains(onBase, each.Name) {
			j.onBase = append(j.onBase, each.Name)
		} else {
			j.Failed = append(j.Failed, each)
		}
	}
	return j, err
}

// admitted decides whether the run takes place, and whether it counts as one of the pull request's repairs.
func (j Job) admitted(rules trigger.Rules) (Job, error) {
	repairs := 0
	for _, marker := range j.About.Earlier {
		if marker.Counted {
			repairs++
		}
	}
	switch t := j.Request.Trigger; {
	case !j.IsOwn(rules.BranchPrefix) || j.Head != t.HeadBranch:
		return j, pull.ErrNotOwn
	case j.Request.Resumed: // its own push may have moved the head
	case j.HeadSHA != t.HeadSHA:
		return j, errOldHead
	case !j.workflow.Failed:
		return j, trigger.NotFailed
	case repairs >= maxRepairs:
		return j, trigger.Ignored("the pull request has had its two repairs")
	}
	j.About.Counted = j.Request.Resumed || len(j.Failed) > 0
	j.About.Notices = nil // nobody has just asked, so nobody expects the latest comments to count
	if j.About.Counted && repairs == maxRepairs-1 {
		const last = "This is the last automatic repair. If CI fails again, comment %s with what to do."
		j.About.Notices = []record.Notice{record.Noticef(last, record.Code(rules.Command))}
	}
	return j, j.Pull.Admit()
}
