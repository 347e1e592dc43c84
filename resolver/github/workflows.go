package github

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	gh "github.com/google/go-github/v66/github"
)

const logTimeout = 5 * time.Minute

// WorkflowRun is one run of an Actions workflow.
type WorkflowRun struct {
	ID         int64
	WorkflowID int64
	Name       string
	URL        string
	HeadSHA    string
	HeadBranch string
	Failed     bool
}

// Job is a failed job of a workflow run.
type Job struct {
	ID          int64
	Name        string
	URL         string
	FailedSteps []string
}

func failed(conclusion string) bool { return conclusion == "failure" || conclusion == "timed_out" }

// WorkflowRun reads a run as its latest attempt stands.
func (c *Client) WorkflowRun(ctx context.Context, id int64) (WorkflowRun, error) {
	run, _, err := c.rest.Actions.GetWorkflowRunByID(ctx, c.owner, c.name, id)
	if err != nil {
		return WorkflowRun{}, explain(err, fmt.Sprintf("read workflow run %d", id), "actions: read")
	}
	return WorkflowRun{
		ID: run.GetID(), WorkflowID: run.GetWorkflowID(), Name: run.GetName(), URL: run.GetHTMLURL(),
		HeadSHA: run.GetHeadSHA(), HeadBranch: run.GetHeadBranch(), Failed: failed(run.GetConclusion()),
	}, nil
}

// FailedJobs lists the jobs that failed or timed out in a run's latest attempt.
func (c *Client) FailedJobs(ctx context.Context, runID int64) ([]Job, error) {
	all, err := allPages(func(page gh.ListOptions) ([]*gh.WorkflowJob, *gh.Response, error) {
		options := &gh.ListWorkflowJobsOptions{ListOptions: page}
		jobs, resp, err := c.rest.Actions.ListWorkflowJobs(ctx, c.owner, c.name, runID, options)
		if err != nil {
			return nil, nil, err
		}
		return jobs.Jobs, resp, nil
	})
	var jobs []Job
	for _, job := range all {
		if !failed(job.GetConclusion()) {
			continue
		}
		var steps []string
		for _, step := range job.Steps {
			if failed(step.GetConclusion()) {
				steps = append(steps, step.GetName())
			}
		}
		jobs = append(jobs, Job{ID: job.GetID(), Name: job.GetName(), URL: job.GetHTMLURL(), FailedSteps: steps})
	}
	return jobs, explain(err, fmt.Sprintf("list the jobs of workflow run %d", runID), "actions: read")
}

// JobLog streams a job's log, of any size, to read. The log's own host gets no token.
func (c *Client) JobLog(ctx context.Context, jobID int64, read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	action := fmt.Sprintf("read the log of job %d", jobID)
	address, resp, err := c.rest.Actions.GetWorkflowJobLogs(ctx, c.owner, c.name, jobID, 0)
	if err != nil {
		if resp != nil { // go-github does not decode this endpoint's refusals
			err = &gh.ErrorResponse{Response: resp.Response}
		}
		return explain(err, action, "actions: read")
	}
	log, err := download(ctx, address.String(), c.host.network)
	if err != nil {
		return fmt.Errorf("cannot %s: %w", action, err)
	}
	defer log.Close()
	return read(log)
}

// FailedOnBase names the jobs that failed in the newest finished run of the same
// workflow on another commit. It gives none if that run passed or there was none.
func (c *Client) FailedOnBase(ctx context.Context, run WorkflowRun, baseSHA string) (jobs []string, err error) {
	runs, _, err := c.rest.Actions.ListRepositoryWorkflowRuns(ctx, c.owner, c.name,
		&gh.ListWorkflowRunsOptions{HeadSHA: baseSHA, ListOptions: gh.ListOptions{PerPage: pageSize}})
	if err != nil {
		return nil, explain(err, "list the workflow runs of "+baseSHA, "actions: read")
	}
	newest := slices.IndexFunc(runs.WorkflowRuns, func(other *gh.WorkflowRun) bool {
		decided := other.GetConclusion() == "success" || failed(other.GetConclusion())
		return other.GetWorkflowID() == run.WorkflowID && decided
	})
	if newest < 0 || !failed(runs.WorkflowRuns[newest].GetConclusion()) {
		return nil, nil
	}
	failures, err := c.FailedJobs(ctx, runs.WorkflowRuns[newest].GetID())
	for _, job := range failures {
		jobs = append(jobs, job.Name)
	}
	return jobs, err
}
