// Package repair mends what makes a workflow fail on the bot's own pull request.
package repair

import (
	"cmp"
	"context"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/job/pull"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

const maxNamedJobs = 6

// Forge is what the job reads from GitHub.
type Forge interface {
	pull.ReviewsForge
	job.Permissions
	FindPullRequest(ctx context.Context, head string) (*github.PullSummary, error)
	WorkflowRun(ctx context.Context, id int64) (github.WorkflowRun, error)
	FailedJobs(ctx context.Context, runID int64) ([]github.Job, error)
	FailedOnBase(ctx context.Context, run github.WorkflowRun, baseSHA string) ([]string, error)
}

// Job repairs a workflow.
type Job struct {
	pull.Reviewed
	workflow github.WorkflowRun
	// onBase names the jobs that fail without the pull request too. The others are in Failed.
	onBase []string
}

// Plan implements job.Job.
func (j Job) Plan(ctx context.Context, scope job.Scope) (job.Plan, error) {
	record.Tell(scope.Log, j.describeFailure())
	switch {
	case len(j.Failed) > 0:
	case len(j.onBase) > 0:
		const reason = "the failure also happens on the base, without this pull request"
		return j.Settled(record.Task{}, record.Answered, reason), nil
	default:
		const reason = "the workflow failed before any job did, so there is no log to go by"
		return j.Settled(record.Task{}, record.Answered, reason), nil
	}
	task, err := j.AtHead(ctx, scope)
	if err != nil {
		return job.Plan{}, err
	}
	if task.Parent != j.Request.Trigger.HeadSHA { // git knows of a push sooner than the API
		return job.Plan{}, errOldHead
	}
	publisher := scope.Publisher
	task.Target.Name, task.Unfinished.Name = j.Head, publisher.Names().Unfinished(j.Number)
	if scope.Branches[task.Unfinished.Name] != "" {
		task.Unfinished = publisher.SpareBranch(task.Unfinished) // what waits there is another request's
	}
	if task, err = publisher.Preflight(ctx, task); err != nil {
		return job.Plan{}, err
	}
	return job.Plan{Task: task}, publisher.RequireTarget(task, "Repair "+j.workflow.Name)
}

func (j Job) describeFailure() record.Notice {
	const began = "This run began because the workflow [%s](%s) failed."
	failure := record.Noticef(began, record.Code(j.workflow.Name), j.workflow.URL)
	if len(j.onBase) == 0 {
		return failure
	}
	const onBase = "%s These of its jobs fail on %s too: %s."
	return record.Noticef(onBase, failure, record.Code(j.Base), markdown.Names(j.onBase, maxNamedJobs))
}

// Brief implements job.Job.
func (j Job) Brief(
	ctx context.Context, scope job.Scope, task record.Task, shared briefing.Facts,
) (attempt.Brief, error) {
	facts, images, err := j.Gather(ctx, scope, task, shared, task.MergeBase, pull.DiffBytes(scope))
	if err != nil {
		return attempt.Brief{}, err
	}
	facts.Workflow = j.workflow.Name
	who := j.Participants(scope.Settings)
	facts.SetFindings(j.OpenFindings(who), scope.ContextTokens/4, who.Label)
	return attempt.Brief{
		System:  prompts.Render("pull/repair-system", nil),
		Request: event.Message{Text: prompts.Render("pull/repair", facts), Images: images},
		Finish: attempt.NewFinishTool(func(_ context.Context, finish repairFinish, _ attempt.ReadFiles) error {
			return j.CheckEdit(scope, finish.Edit)
		}),
	}, nil
}

type repairFinish struct {
	attempt.Finish
	pull.Edit
}

// Deliver implements job.Job.
func (j Job) Deliver(ctx context.Context, scope job.Scope, work publish.Work) (record.Outcome, error) {
	var finish repairFinish
	if err := pull.Decode(work, &finish); err != nil {
		return record.Outcome{}, err
	}
	if ended, err := scope.Publisher.SaveIfEnded(ctx, work); ended != nil {
		return *ended, err
	}
	if work.Proof == nil {
		return j.Apply(ctx, scope, finish.Edit, j.Named(work.Unchanged()))
	}
	if held, err := j.SaveIfUnmended(ctx, scope, work); held != nil {
		return *held, err
	}
	pushed, err := j.Push(ctx, scope, work, scope.Publisher.Message(work, work.Subject("Repair "+j.workflow.Name), ""))
	if err != nil || pushed.Kind != record.Updated {
		return pushed.Outcome, err
	}
	outcome, err := j.Apply(ctx, scope, finish.Edit, pull.AsRepair(pushed.Outcome, pushed.Work))
	if interrupt.HandedOver(ctx, err) {
		return outcome, err
	}
	return outcome, cmp.Or(j.Describe(ctx, scope, work, pushed.Commit), err)
}
