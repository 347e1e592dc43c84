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
	CreatedAt  time.Time
	// Actor set it off, and Fork says that it ran another repository's code.
	Actor Actor
	Fork  bool
}

// Job is a job of a workflow run, or without an ID, a check by another service.
type Job struct {
	ID          int64
	RunID       int64
	Name        string
	URL         string
	FailedSteps []string
	// Summary is what another service says of its check.
	Summary string
	// Late says that the log may hold what a stranger wrote after the request.
	Late bool
}

func failed(conclusion string) bool { return conclusion == "failure" || conclusion == "timed_out" }

// WorkflowRun reads a run as its latest attempt stands.
func (c *Client) WorkflowRun(ctx context.Context, id int64) (WorkflowRun, error) {
	run, _, err := c.rest.Actions.GetWorkflowRunByID(ctx, c.owner, c.name, id)
	if err != nil {
		return WorkflowRun{}, explain(err, fmt.Sprintf("read workflow run %d", id), "actions: read")
	}
	return workflowRun(run), nil
}

func workflowRun(run *gh.WorkflowRun) WorkflowRun {
	actor := &actorNode{Type: run.GetActor().GetType(), Login: run.GetActor().GetLogin()}
	return WorkflowRun{
		ID: run.GetID(), WorkflowID: run.GetWorkflowID(), Name: run.GetName(), URL: run.GetHTMLURL(),
		HeadSHA: run.GetHeadSHA(), HeadBranch: run.GetHeadBranch(), Failed: failed(run.GetConclusion()),
		CreatedAt: run.GetCreatedAt().Time, Actor: actor.actor(),
		Fork: run.GetHeadRepository().GetID() != run.GetRepository().GetID(),
	}
}

// Job reads a job of this repository, however it ended.
func (c *Client) Job(ctx context.Context, id int64) (Job, error) {
	job, _, err := c.rest.Actions.GetWorkflowJobByID(ctx, c.owner, c.name, id)
	if err != nil {
		return Job{}, explain(err, fmt.Sprintf("read job %d", id), "actions: read")
	}
	return workflowJob(job), nil
}

func workflowJob(job *gh.WorkflowJob) Job {
	var steps []string
	for _, step := range job.Steps {
		if failed(step.GetConclusion()) {
			steps = append(steps, step.GetName())
		}
	}
	return Job{ID: job.GetID(), RunID: job.GetRunID(), Name: job.GetName(), URL: job.GetHTMLURL(), FailedSteps: steps}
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
		if failed(job.GetConclusion()) {
			jobs = append(jobs, workflowJob(job))
		}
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
	runs, err := c.workflowRuns(ctx, gh.ListWorkflowRunsOptions{HeadSHA: baseSHA}, pageSize)
	if err != nil {
		return nil, err
	}
	newest := slices.IndexFunc(runs, func(other *gh.WorkflowRun) bool {
		decided := other.GetConclusion() == "success" || failed(other.GetConclusion())
		return other.GetWorkflowID() == run.WorkflowID && decided
	})
	if newest < 0 || !failed(runs[newest].GetConclusion()) {
		return nil, nil
	}
	failures, err := c.FailedJobs(ctx, runs[newest].GetID())
	for _, job := range failures {
		jobs = append(jobs, job.Name)
	}
	return jobs, err
}
