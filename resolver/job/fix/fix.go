// Package fix turns an issue, or the prompt of a workflow, into a pull request.
package fix

import (
	"context"
	"errors"
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// Forge is what the job reads from GitHub.
type Forge interface {
	job.Issues
	job.Links
	LastPullRequest(ctx context.Context, head string) (*github.PullSummary, error)
	Discussion(ctx context.Context, number int) (github.Discussion, error)
	State(ctx context.Context, number int) (github.State, error)
}

// Job fixes an issue.
type Job struct {
	forge   Forge
	request job.Request
	subject job.Subject
}

// Admit reads the issue. The error is a trigger.Ignored if that is closed.
func Admit(ctx context.Context, forge Forge, request job.Request) (job.Job, error) {
	subject, err := job.ReadSubject(ctx, forge, request, request.Trigger.Number)
	if err == nil && subject.Issue.Closed {
		err = trigger.TargetClosed
	}
	return Job{forge, request, subject}, err
}

// Subject implements job.Job.
func (j Job) Subject() job.Subject { return j.subject }

// Brief implements job.Job.
func (j Job) Brief(
	ctx context.Context, scope job.Scope, task record.Task, facts briefing.Facts,
) (attempt.Brief, error) {
	facts, images := job.WithLinked(ctx, j.forge, scope, j.subject, facts)
	brief, err := BriefFor(scope, task, facts)
	brief.Request.Text += j.describePrevious(ctx, scope, task.Previous)
	brief.Request.Images = images
	return brief, err
}

// BriefFor asks for a fix of the issue in the facts.
func BriefFor(scope job.Scope, task record.Task, facts briefing.Facts) (attempt.Brief, error) {
	return briefWith(scope, task, facts, func(facts briefing.Facts) string { return prompts.Render("task/fix", facts) })
}

func briefWith(
	scope job.Scope, task record.Task, facts briefing.Facts, request func(briefing.Facts) string,
) (attempt.Brief, error) {
	trusted, err := scope.Git.FS(task.Trusted)
	if err != nil {
		return attempt.Brief{}, err
	}
	if !task.HasPull() {
		facts.Template = briefing.PullRequestTemplate(trusted)
	}
	return attempt.Brief{
		System:  prompts.Render("task/fix-system", nil),
		Request: event.Message{Text: request(facts)},
		Finish:  attempt.NewFinishTool[attempt.Finish](nil),
	}, nil
}

// describePrevious shows why the last pull request for the issue was closed.
func (j Job) describePrevious(ctx context.Context, scope job.Scope, number int) string {
	if number == 0 {
		return ""
	}
	previous, readIssue := job.ReadSubject(ctx, j.forge, j.request, number)
	discussion, readReviews := j.forge.Discussion(ctx, number)
	ended, readState := j.forge.State(ctx, number)
	reviews, _, readWriters := j.forge.Approved(ctx, github.Issue{Comments: discussion.Comments()}, previous.AskedAt())
	if err := errors.Join(readIssue, readReviews, readState, readWriters); err != nil {
		record.Tellf(scope.Log, "The earlier pull request, #%d, could not be read: %s", number, record.Plain(err.Error()))
		return ""
	}
	conversation := previous.Issue
	conversation.Comments = slices.Concat(conversation.Comments, reviews.Comments)
	slices.SortStableFunc(conversation.Comments, func(a, b github.Comment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	record.Tellf(scope.Log, "This run follows #%d, which was %s.", number, ended)
	return "\n\n" + briefing.Previous(conversation, ended == github.Merged, scope.ContextTokens)
}
