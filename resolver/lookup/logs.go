package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job/pull"
	"github.com/issueresolver/issue-resolver/resolver/proof/joblog"
)

const maxRuns, maxJobsOfARun = 8, 20

// log also takes the id of a workflow run, which is all that many links have, and then lists its failed jobs.
func (r reader) log(ctx context.Context, id int64, words string) (string, error) {
	found, err := r.forge.Job(ctx, id)
	if err != nil && !errors.Is(err, github.ErrNotFound) {
		return "", err
	}
	run, err := r.forge.WorkflowRun(ctx, cmp.Or(found.RunID, id))
	if err != nil {
		return "", err
	}
	approved, err := r.forge.ApprovedRun(ctx, run, r.strangersUntil())
	if !approved && r.onlyWriters {
		return "", cmp.Or(err, errStrangers)
	} else if !approved {
		return "", cmp.Or(err, pull.ErrLateLog)
	}
	var part string
	switch {
	case found.ID == 0:
		return r.describe(ctx, run)
	case words == "":
		part, err = pull.FailingPart(ctx, r.forge, found, r.budget/2)
	default:
		err = r.forge.JobLog(ctx, id, func(log io.Reader) (err error) {
			part, err = joblog.Search(log, words, r.budget/2)
			return err
		})
	}
	return cmp.Or(briefing.Clean(part), "The log has no such line."), err
}

func (r reader) failedRuns(ctx context.Context) (string, error) {
	runs, err := r.forge.FailedRuns(ctx, maxRuns)
	if err != nil {
		return "", err
	}
	var lines []string
	for _, run := range runs {
		approved, err := r.forge.ApprovedRun(ctx, run, r.strangersUntil())
		if err != nil {
			return "", err
		}
		if !approved {
			continue
		}
		line, err := r.describe(ctx, run)
		if err != nil {
			return "", err
		}
		lines = append(lines, line)
	}
	return cmp.Or(strings.Join(lines, "\n"), "No workflow run has failed."), nil
}

func (r reader) describe(ctx context.Context, run github.WorkflowRun) (string, error) {
	jobs, err := r.forge.FailedJobs(ctx, run.ID)
	var names []string
	for _, failed := range jobs[:min(len(jobs), maxJobsOfARun)] {
		names = append(names, briefing.JobName(failed))
	}
	failed := cmp.Or(strings.Join(names, ", "), "no job")
	day := run.CreatedAt.Format(time.DateOnly)
	line := fmt.Sprintf("%s, %s on %s at %.12s: %s failed", day, run.Name, run.HeadBranch, run.HeadSHA, failed)
	return briefing.Clean(line), err
}
