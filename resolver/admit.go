package resolver

import (
	"context"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// admit checks the sender and the model, and reads what was asked. Only then
// does the run show itself on GitHub.
func (r *run) admit(ctx context.Context) error {
	var allowed, modelWorks error
	var group errgroup.Group
	group.Go(func() error { allowed = r.authorize(ctx); return nil })
	group.Go(func() error { modelWorks = llm.Check(ctx, r.Model); return nil })
	group.Go(func() (err error) { r.identity, err = r.client.Identity(ctx); return err })
	group.Go(func() error { return r.job.read(ctx, r) })
	err := group.Wait()
	for _, refusal := range []error{allowed, err, modelWorks} {
		if refusal != nil {
			return refusal
		}
	}
	if err := r.job.admit(ctx, r); err != nil {
		return err
	}
	if err := r.recordHeader(); err != nil {
		return err
	}
	r.status = r.showStatus(ctx)
	r.endInterrupted(ctx)
	return nil
}

// authorize passes a request without a sender: it comes from the holder of the
// credentials.
func (r *run) authorize(ctx context.Context) error {
	if r.Trigger.Sender == "" {
		return nil
	}
	writes, err := r.client.CanWrite(ctx, r.Trigger.Sender)
	if err == nil && !writes {
		return trigger.Ignored(r.Trigger.Sender + " has no write access")
	}
	return err
}

// readIssue reads the issue or pull request as it stood when the sender asked.
func (r *run) readIssue(ctx context.Context) (leftOut []string, err error) {
	r.issue, r.markers, leftOut, err = r.approvedIssue(ctx, r.Trigger.Number)
	return leftOut, err
}

func (r *run) approvedIssue(ctx context.Context, number int) (issue github.Issue, markers []report.Marker, leftOut []string, err error) {
	if issue, err = r.client.Issue(ctx, number); err != nil {
		return issue, nil, nil, err
	}
	// Markers count as they are now: the run before this one may have ended since.
	if issue, markers, err = r.withoutStatus(ctx, issue); err == nil && !r.Trigger.At.IsZero() {
		issue, leftOut, err = r.client.Approved(ctx, issue, r.Trigger.At)
	}
	return issue, markers, leftOut, err
}

func (r *run) recordHeader() error {
	command := r.config.Command
	if r.Trigger.Kind == trigger.Review {
		command += " review"
	}
	return r.record(report.Header{
		ID: r.ID, Repository: r.client.FullName(), Number: r.Trigger.Number, Title: r.issue.Title, URL: r.issue.URL,
		Command: command, LogURL: r.LogURL,
	})
}

func (r *run) noticeLeftOut(leftOut []string) {
	if len(leftOut) > 0 {
		r.notice("Left out, because it came after the request: %s.", plain(strings.Join(leftOut[:min(len(leftOut), 10)], "; ")))
	}
}
