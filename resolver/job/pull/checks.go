package pull

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/proof/joblog"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// The jobs of a matrix mostly fail alike, so a few tell all.
const maxShownJobs, maxJobLogs = 6, 40_000

// ErrLateLog refuses a log through which a stranger could speak after the request.
var ErrLateLog = errors.New("someone without write access set that run off after the request")

// Checks reads what CI says of a commit.
type Checks interface {
	FailingChecks(ctx context.Context, commit string, at time.Time) ([]github.Job, []github.Unread)
	JobLog(ctx context.Context, jobID int64, read func(io.Reader) error) error
}

// failures are the checks that fail on the head, with the logs of the first few.
type failures struct {
	jobs   []github.Job
	logs   []string
	unread []github.Unread
}

// failures does without what cannot be read: a step's name may be enough.
func (p Pull) failures(ctx context.Context, scope job.Scope, task record.Task) failures {
	red := failures{jobs: p.Failed}
	if red.jobs == nil {
		red.jobs, red.unread = p.failingChecks(ctx, task)
	}
	shown := red.jobs[:min(len(red.jobs), maxShownJobs)]
	red.logs = make([]string, len(shown))
	errs := make([]error, len(shown))
	var reading sync.WaitGroup
	for i, failed := range shown {
		budget := min(maxJobLogs, scope.ContextTokens/2) / len(shown)
		reading.Go(func() { red.logs[i], errs[i] = FailingPart(ctx, p.Forge, failed, budget) })
	}
	reading.Wait()
	for i, err := range errs {
		if err != nil {
			red.unread = append(red.unread, github.Unread{What: "the log of " + shown[i].Name, Why: err.Error()})
		}
	}
	return red
}

// failingChecks leaves out the jobs in which the bot itself stopped or failed. GitHub
// lists those among the head's checks, if a label, a review or a push started them.
func (p Pull) failingChecks(ctx context.Context, task record.Task) ([]github.Job, []github.Unread) {
	jobs, unread := p.Forge.FailingChecks(ctx, task.Before, p.About.AskedAt())
	failedIn := map[int64]int{}
	for _, failed := range jobs {
		failedIn[failed.RunID]++
	}
	for _, marker := range p.About.Earlier {
		// Of several, some are tests that share a workflow with the bot.
		if run := marker.WorkflowRun; run != 0 && !marker.Delivered && failedIn[run] == 1 {
			jobs = slices.DeleteFunc(jobs, func(failed github.Job) bool { return failed.RunID == run })
		}
	}
	return jobs, unread
}

// FailingPart returns the part of a job's log that tells why it failed, or what another service says of its check.
func FailingPart(ctx context.Context, forge Checks, failed github.Job, budget int) (part string, err error) {
	budget = max(budget, joblog.MinBudget)
	switch {
	case failed.Late:
		return "", ErrLateLog
	case failed.ID == 0:
		return text.Start(markdown.Visible(failed.Summary), budget) + "\n[Its log is with another service.]", nil
	}
	err = forge.JobLog(ctx, failed.ID, func(log io.Reader) (err error) {
		part, err = joblog.FailingPart(log, budget)
		return err
	})
	return part, err
}

// IsRed reports whether a check is known to fail on the head.
func (p Pull) IsRed(ctx context.Context, task record.Task) bool {
	failed, _ := p.failingChecks(ctx, task) // the briefing names what cannot be read
	return len(failed) > 0
}
