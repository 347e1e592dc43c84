// Package problem fixes an issue that is given as text. It has the prompts and
// tools of package fix, and no branch to push to: the result is the run's patch.
package problem

import (
	"context"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/job/fix"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// Job solves a problem.
type Job struct{ subject job.Subject }

// New takes a statement that has its title on the first line.
func New(request trigger.Trigger, statement string) Job {
	subject := job.Subject{Trigger: request}
	subject.Issue.Title, subject.Issue.Body, _ = strings.Cut(strings.TrimSpace(statement), "\n")
	return Job{subject}
}

// Subject implements job.Job.
func (j Job) Subject() job.Subject { return j.subject }

// Plan implements job.Job.
func (Job) Plan(_ context.Context, scope job.Scope) (job.Plan, error) {
	commit := scope.Trusted
	return job.Plan{Task: record.Task{Trusted: commit, Frozen: commit, Start: commit, Before: commit, Parent: commit}}, nil
}

// Brief implements job.Job.
func (j Job) Brief(_ context.Context, scope job.Scope, task record.Task, facts briefing.Facts) (attempt.Brief, error) {
	facts.SetIssues(j.subject.Issue, nil, scope.ContextTokens)
	return fix.BriefFor(scope, task, facts)
}

// Deliver implements job.Job.
func (Job) Deliver(_ context.Context, _ job.Scope, work publish.Work) (record.Outcome, error) {
	if work.Proof == nil {
		return work.Unchanged(), nil
	}
	return record.Outcome{Kind: record.Patched, Proof: work.Verdict(), Message: work.Summary}, nil
}
