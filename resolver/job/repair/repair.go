// Package repair mends what makes a workflow fail on the bot's own pull request.
package repair

import (
	"context"
	"io"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/job/pull"
	"github.com/issueresolver/issue-resolver/resolver/proof/joblog"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// The jobs of a matrix mostly fail alike, so a few tell all.
const maxShownJobs, maxJobLogs = 6, 40_000

// Forge is what the job reads from GitHub.
type Forge interface {
	pull.Forge
	job.Permissions
	logs
	FindPullRequest(ctx context.Context, head string) (*github.PullSummary, error)
	WorkflowRun(ctx context.Context, id int64) (github.WorkflowRun, error)
	FailedJobs(ctx context.Context, runID int64) ([]github.Job, error)
	FailedOnBase(ctx context.Context, run github.WorkflowRun, baseSHA string) ([]string, error)
}

type logs interface {
	JobLog(ctx context.Context, jobID int64, read func(io.Reader) error) error
}

// Job repairs a workflow.
type Job struct {
	pull.Pull
	logs     logs
	workflow github.WorkflowRun
	// failed are the workflow's jobs to repair, and onBase names those that fail without the pull request too.
	failed []github.Job
	onBase []string
}

// Plan implements job.Job.
func (j Job) Plan(ctx context.Context, scope job.Scope) (job.Plan, error) {
	record.Tell(scope.Log, j.describeFailure())
	switch {
	case len(j.failed) > 0:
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
	failure := record.Noticef("[%s](%s) failed.", record.Code(j.workflow.Name), j.workflow.URL)
	if len(j.onBase) == 0 {
		return failure
	}
	var names []string
	for _, name := range j.onBase[:min(len(j.onBase), maxShownJobs)] {
		names = append(names, record.Code(name))
	}
	const onBase = "%s These of its jobs fail on %s too: %s."
	return record.Noticef(onBase, failure, record.Code(j.Base), strings.Join(names, ", "))
}

// Brief implements job.Job.
func (j Job) Brief(
	ctx context.Context, scope job.Scope, task record.Task, shared briefing.Facts,
) (attempt.Brief, error) {
	facts, images, err := j.Gather(ctx, scope, task, shared, task.MergeBase, pull.DiffBytes(scope))
	if err != nil {
		return attempt.Brief{}, err
	}
	shown := j.failed[:min(len(j.failed), maxShownJobs)]
	facts.Workflow, facts.MoreJobs = j.workflow.Name, len(j.failed)-len(shown)
	facts.Jobs = make([]briefing.Job, len(shown))
	var reading sync.WaitGroup
	for i, failed := range shown {
		budget := max(min(maxJobLogs, scope.ContextTokens/2)/len(shown), joblog.MinBudget)
		reading.Go(func() {
			part := j.failingPart(ctx, scope, failed, budget)
			facts.Jobs[i] = briefing.Job{Name: failed.Name, Steps: failed.FailedSteps, Log: part}
		})
	}
	reading.Wait()
	return attempt.Brief{
		System:  prompts.Render("pull/repair-system", nil),
		Request: event.Message{Text: prompts.Render("pull/repair", facts), Images: images},
		Finish:  attempt.NewFinishTool[attempt.Finish](nil),
	}, nil
}

// failingPart does without a log that cannot be read: the step's name may be enough.
func (j Job) failingPart(ctx context.Context, scope job.Scope, failed github.Job, budget int) (part string) {
	err := j.logs.JobLog(ctx, failed.ID, func(log io.Reader) (err error) {
		part, err = joblog.FailingPart(log, budget)
		return err
	})
	if err != nil {
		record.Tellf(scope.Log, "The log of %s could not be read: %s", record.Code(failed.Name), record.Plain(err.Error()))
	}
	return part
}

// Deliver implements job.Job.
func (j Job) Deliver(ctx context.Context, scope job.Scope, work publish.Work) (record.Outcome, error) {
	if work.Proof == nil {
		return j.Named(work.Unchanged()), nil
	}
	if ended, err := scope.Publisher.SaveIfEnded(ctx, work); ended != nil {
		return *ended, err
	}
	pushed, err := j.Push(ctx, scope, work, work.Subject("Repair "+j.workflow.Name))
	if err != nil {
		return pushed.Outcome, err
	}
	return pushed.Outcome, j.Describe(ctx, scope, work, pushed.Commit)
}
