// Package planning has a job investigate and say what it would do, and has the next run follow that.
package planning

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

const maxPlanBytes = 12_000

// Job sees all that the job in it would see, and changes nothing.
type Job struct{ job.Job }

// Subject implements job.Job.
func (j Job) Subject() job.Subject {
	subject := j.Job.Subject()
	subject.Verb = "plan"
	return subject
}

// Plan implements job.Job. The task starts where the real one would, has no
// branch to push to, and leaves the feedback unread.
func (j Job) Plan(ctx context.Context, scope job.Scope) (job.Plan, error) {
	scope.Publisher.Writer = publish.DryRun{}
	planned, err := j.Job.Plan(ctx, scope)
	task := &planned.Task
	task.Target.Name, task.Unfinished.Name = "", ""
	task.Read = record.LastRead{}
	return planned, err
}

type planFinish struct {
	Summary  string `json:"summary" jsonschema:"the cause, and then the plan"`
	Question string `json:"question,omitempty" jsonschema:"only if no plan can be made without the answer"`
}

// Validate refuses a plan that says nothing, or that the next run could not be given whole.
func (f planFinish) Validate() error {
	switch {
	case strings.TrimSpace(f.Summary+f.Question) == "":
		return errors.New("summary is empty")
	case len(f.Summary) > maxPlanBytes:
		return fmt.Errorf("summary is longer than %d bytes", maxPlanBytes)
	}
	return nil
}

// Command implements attempt.Arguments.
func (planFinish) Command() string { return "" }

// Brief implements job.Job.
func (j Job) Brief(
	ctx context.Context, scope job.Scope, task record.Task, facts briefing.Facts,
) (attempt.Brief, error) {
	facts.ReadOnly = true
	brief, err := j.Job.Brief(ctx, scope, task, facts)
	brief.System = prompts.Render("plan/system", nil)
	brief.Request.Text = prompts.Render("plan/request", map[string]string{
		"Request": brief.Request.Text, "Earlier": j.Subject().Plan,
	})
	brief.Finish, brief.ReadOnly = attempt.NewFinishTool[planFinish](nil), true
	return brief, err
}

// Deliver implements job.Job. The status comment is the delivery.
func (Job) Deliver(_ context.Context, _ job.Scope, work publish.Work) (record.Outcome, error) {
	if work.Arguments == nil {
		return record.Outcome{Kind: record.Failed, Reason: "the model stopped without handing in a plan"}, nil
	}
	return record.Outcome{Kind: record.Planned, Message: work.Summary}, nil
}
