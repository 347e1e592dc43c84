package fix

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// Deliver implements job.Job.
func (j Job) Deliver(ctx context.Context, scope job.Scope, work publish.Work) (record.Outcome, error) {
	if work.Proof == nil {
		return work.Unchanged(), nil
	}
	work, err := j.withOwnPull(ctx, scope, work)
	if err != nil {
		outcome, saving := scope.Publisher.SaveUnfinished(ctx, work, record.Outcome{Kind: record.Failed, Reason: err.Error()})
		return outcome, errors.Join(err, saving)
	}
	if ended, err := scope.Publisher.SaveIfEnded(ctx, work); ended != nil {
		return *ended, err
	}
	title := work.Subject("Fix: " + j.subject.Issue.Title)
	pushed, err := scope.Publisher.Push(ctx, work, scope.Publisher.Message(work, title, j.closes()))
	if pushed.Commit == "" || scope.Settings.PRType == "branch" && !work.Task.HasPull() {
		return pushed.Outcome, err
	}
	return j.propose(ctx, scope, work, title, pushed)
}

func (j Job) closes() string {
	if j.request.Trigger.Cause == trigger.Prompted {
		return ""
	}
	return fmt.Sprintf("Closes #%d.", j.request.Trigger.Number)
}

// withOwnPull finds a pull request that the run opened before it was
// interrupted and that has ended since, so that it is not opened again.
func (j Job) withOwnPull(ctx context.Context, scope job.Scope, work publish.Work) (publish.Work, error) {
	if !j.request.Resumed || work.Task.HasPull() {
		return work, nil
	}
	target := work.Task.Target
	last, err := publish.Do(ctx, scope.Publisher.Writer, func(client *github.Client) (*github.PullSummary, error) {
		return client.LastPullRequest(ctx, target.Name)
	})
	if last != nil && last.State != github.Open && last.Number != work.Task.Previous && last.HeadSHA != target.Head {
		work.Task.Pull, work.Task.Unfinished = last.Number, scope.Publisher.SpareBranch(target)
	}
	return work, err
}

// propose opens or updates the pull request for a branch that is pushed.
func (j Job) propose(
	ctx context.Context, scope job.Scope, work publish.Work, title string, pushed publish.Pushed,
) (record.Outcome, error) {
	task := work.Task
	run := report.Summarize(scope.Log.Since(0))
	description := report.Description{
		Summary: work.Summary, Commit: pushed.Commit, TestCommand: work.TestCommand, Draft: scope.WantsDraft(run.Ready()),
	}
	proposal := github.Proposal{
		Head: task.Target.Name, Base: task.Base, Title: title,
		Body:    func(current string) string { return run.PullRequestBody(current, description) },
		Draft:   description.Draft,
		NewHead: task.Target.Head == "" && !j.request.Resumed,
		Exists:  task.HasPull(),

		OnlyDraft: j.request.Trigger.Cause == trigger.BotLabeled,
	}
	if j.request.DryRun {
		shown := record.Proposal{Title: title, Body: proposal.Body(""), Draft: proposal.Draft}
		if err := record.Append(scope.Log, shown); err != nil {
			return record.Outcome{}, err
		}
	}
	opened, err := publish.Do(ctx, scope.Publisher.Writer, func(client *github.Client) (github.PullSummary, error) {
		return client.EnsurePullRequest(ctx, proposal)
	})
	if err != nil {
		return notProposed(pushed.Outcome, task.Pull, err)
	}
	outcome := record.Outcome{
		Kind: record.Updated, Proof: pushed.Proof, Branch: pushed.Branch,
		PullRequestURL: opened.URL, PullRequestNumber: opened.Number,
	}
	if task.HasPull() {
		return outcome, nil
	}
	outcome.Kind = record.Opened
	if opened.Draft {
		record.Tellf(scope.Log, "The pull request is a draft, and its description says why.")
	}
	if trunk := j.request.Trigger.DefaultBranch; task.Base != trunk && j.request.Trigger.Cause != trigger.Prompted {
		const stillOpen = "Merging into %s will not close this issue: GitHub does that when the commit reaches %s."
		record.Tellf(scope.Log, stillOpen, record.Code(task.Base), record.Code(trunk))
	}
	j.requestReview(ctx, scope, opened.Number)
	return outcome, nil
}

// notProposed is the outcome of a change that is on its branch and in no pull request.
func notProposed(pushed record.Outcome, number int, err error) (record.Outcome, error) {
	if forbidden, ok := errors.AsType[*github.PullRequestsForbiddenError](err); ok {
		pushed.Reason = fmt.Sprintf("Actions may not open pull requests here: open it from the branch, and turn on %q at %s",
			forbidden.Setting, forbidden.SettingsURL)
		return pushed, nil
	}
	if errors.Is(err, github.ErrNoDrafts) {
		pushed.Reason = "an App's label gets only a draft, and this repository has none: " +
			"read the change, and open the pull request from the branch"
		return pushed, nil
	}
	if errors.Is(err, github.ErrClosed) {
		pushed.Kind, pushed.Closed = record.Stopped, true
		pushed.Reason = fmt.Sprintf("#%d was closed during the run", number)
		return pushed, nil
	}
	pushed.Kind, pushed.Reason = record.Failed, err.Error()
	return pushed, err
}

func (j Job) requestReview(ctx context.Context, scope job.Scope, number int) {
	sender := j.request.Trigger.Sender
	if sender == "" || j.request.Trigger.Cause == trigger.BotLabeled || strings.EqualFold(sender, j.subject.Self.Login) {
		return
	}
	request := func(client *github.Client) error { return client.RequestReview(ctx, number, sender) }
	if err := scope.Publisher.Writer.Do(ctx, request); err != nil {
		record.Tellf(scope.Log, "No review could be requested: %s", record.Plain(err.Error()))
	}
}
