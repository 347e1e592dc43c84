// Package lookup is the tool with which a model reads and searches the issues,
// pull requests and job logs of its repository. The bot's process answers it,
// through a client that is bound to that repository, and writes nothing.
package lookup

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/job/pull"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

const (
	maxAnswer = 30_000
	// maxCalls leaves most of GitHub's hourly limit for delivering the work.
	maxCalls = 40
	timeout  = 2 * time.Minute
)

// Forge is what the tool reads from GitHub.
type Forge interface {
	pull.ReviewsForge
	Search(ctx context.Context, words string, at time.Time) ([]github.Issue, error)
	Compare(ctx context.Context, base, head string) (github.Comparison, error)
	Job(ctx context.Context, id int64) (github.Job, error)
	WorkflowRun(ctx context.Context, id int64) (github.WorkflowRun, error)
	FailedRuns(ctx context.Context, count int) ([]github.WorkflowRun, error)
	FailedJobs(ctx context.Context, runID int64) ([]github.Job, error)
	ApprovedRun(ctx context.Context, run github.WorkflowRun, at time.Time) (bool, error)
}

type arguments struct {
	Query  string `json:"query,omitempty"`
	Number int    `json:"number,omitempty"`
	Job    int64  `json:"job,omitempty"`
}

// reader answers with strangers' text as it stood at one time, in about so many bytes.
type reader struct {
	forge  Forge
	at     time.Time
	budget int
	// onlyWriters leaves strangers' text out. Nobody has read the issues when a workflow's prompt starts a run.
	onlyWriters bool
}

// Tool returns the tool for the request about a subject. Attempts side by side can share it.
func Tool(forge Forge, subject job.Subject, contextTokens int) tool.Tool {
	r := reader{forge, subject.AskedAt(), min(maxAnswer, contextTokens/2), subject.Trigger.Cause == trigger.Prompted}
	var calls atomic.Int64
	execute := func(ctx context.Context, asked arguments) (tool.Observation, error) {
		if calls.Add(1) > maxCalls {
			return tool.Errorf("This run has used up its %d calls of this tool.", maxCalls), nil
		}
		limited, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		answer, err := r.answer(limited, asked)
		if errors.Is(err, github.ErrNotFound) {
			err = errNone
		}
		if err != nil {
			return tool.Failure(ctx, err)
		}
		return tool.Observation{Text: text.Middle(answer, r.budget)}, nil
	}
	return tool.New("github", prompts.Render("task/lookup-tool", nil), execute, tool.ReadOnly())
}

var errNone = errors.New("this repository had no such thing when the request was made")

func (r reader) answer(ctx context.Context, asked arguments) (string, error) {
	switch {
	case asked.Job != 0:
		return r.log(ctx, asked.Job, asked.Query)
	case asked.Number != 0:
		return r.issue(ctx, asked.Number)
	case asked.Query != "":
		return r.search(ctx, asked.Query)
	}
	return r.failedRuns(ctx)
}
