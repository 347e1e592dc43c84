package planning

import (
	"context"

	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// Follower is a job whose subject has a plan.
type Follower struct{ job.Job }

// Brief implements job.Job.
func (f Follower) Brief(
	ctx context.Context, scope job.Scope, task record.Task, facts briefing.Facts,
) (attempt.Brief, error) {
	brief, err := f.Job.Brief(ctx, scope, task, facts)
	brief.Request.Text += "\n\n" + prompts.Render("plan/follow", f.Subject().Plan)
	record.Tellf(scope.Log, "This run was given the plan above, and what was said since.")
	return brief, err
}
