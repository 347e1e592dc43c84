// Package job says what a job is, and holds what the jobs share. A job is all
// that differs between fixing an issue, addressing a review, reviewing and
// repairing CI. Each is a package below this one, whose Admit reads what was
// asked and returns the job as a value that does not change.
package job

import (
	"context"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// Job plans, briefs and delivers. The pipeline calls it in that order.
type Job interface {
	// Subject is what the request is about.
	Subject() Subject
	// Plan fixes the task. A resumed run keeps the one in its log instead.
	Plan(ctx context.Context, scope Scope) (Plan, error)
	// Brief says what the model is to do. It completes the facts that all jobs share.
	Brief(ctx context.Context, scope Scope, task record.Task, facts briefing.Facts) (attempt.Brief, error)
	// Deliver publishes work that the model has finished.
	Deliver(ctx context.Context, scope Scope, work publish.Work) (record.Outcome, error)
}

// Request is what a job is admitted on.
type Request struct {
	RunID   string
	Trigger trigger.Trigger
	// WorkflowRun is the Actions run that carries the request, if one does.
	WorkflowRun int64
	// Resumed is set if an earlier worker got as far as planning the task.
	Resumed bool
	DryRun  bool
	// Rules reads what the bot answers to in the repository.
	Rules func(context.Context) (trigger.Rules, error)
}

// Subject is the issue or pull request of a request.
type Subject struct {
	// Trigger is the request, as the job has understood it.
	Trigger trigger.Trigger
	// Issue is the conversation as it stood when the request was made.
	Issue github.Issue
	// Earlier holds the markers of the runs before this one, oldest first.
	Earlier []record.Marker
	Self    github.Identity
	// Plan is the one that an earlier run posted, and that no run has carried out.
	Plan string

	// Verb follows the command in a comment that asks for this job again.
	Verb string
	// Counted is set if the run uses up one of a limited number, even if it is killed.
	Counted bool
	// Foreign is set if the code to be run is a fork's, or another bot's, such as an update of a dependency.
	Foreign bool
	Notices []record.Notice
}

// Scope is what a job works with, once the repository is fetched.
type Scope struct {
	Repository
	Settings  config.Config
	Publisher publish.Publisher
	Log       *event.Log
	// ContextTokens is the model's context, and also a number of bytes that fills about a quarter of it.
	ContextTokens int
}

// WantsDraft reports whether the settings make a draft of a change that is ready, or is not.
func (s Scope) WantsDraft(ready bool) bool {
	return s.Settings.PRType == "draft" || s.Settings.PRType != "ready" && !ready
}

// Plan is a task, or the outcome of a request that needs no model.
type Plan struct {
	Task    record.Task
	Outcome *record.Outcome
}

// Authorize returns a trigger.Ignored unless the sender may write to the
// repository. A request without a sender comes from the holder of the
// credentials. Whoever set off a workflow has no say, so the repair of one
// checks whoever asked for the pull request instead. The operator has vouched
// for a trusted bot.
func Authorize(ctx context.Context, forge Permissions, request trigger.Trigger) error {
	if request.Sender == "" || request.Cause == trigger.WorkflowFailed || request.Cause == trigger.BotLabeled {
		return nil
	}
	if request.Cause == trigger.AutoReview {
		if err := AuthorizeLogin(ctx, forge, request.Author); err != nil {
			return err
		}
	}
	return AuthorizeLogin(ctx, forge, request.Sender)
}

// AuthorizeLogin returns a trigger.Ignored unless login may write to the repository.
func AuthorizeLogin(ctx context.Context, forge Permissions, login string) error {
	writes, err := forge.CanWrite(ctx, login)
	if err == nil && !writes {
		return trigger.Ignored(login + " has no write access")
	}
	return err
}

// Permissions tells who may write.
type Permissions interface {
	CanWrite(ctx context.Context, login string) (bool, error)
}
