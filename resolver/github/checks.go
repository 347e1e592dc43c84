package github

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// FailingChecks lists what is red on a commit: the jobs of each workflow's newest
// run, and then the checks of other services. Each kind needs a permission of
// its own, so it returns what could be read and names the rest.
func (c *Client) FailingChecks(ctx context.Context, commit string, at time.Time) (jobs []Job, unread []Unread) {
	kinds := []func() ([]Job, error){
		func() ([]Job, error) { return c.failingJobs(ctx, commit, at) },
		func() ([]Job, error) { return c.failingCheckRuns(ctx, commit) },
		func() ([]Job, error) { return c.failingStatuses(ctx, commit) },
	}
	found, failures := make([][]Job, len(kinds)), make([]error, len(kinds))
	var reading sync.WaitGroup
	for i, read := range kinds {
		reading.Go(func() { found[i], failures[i] = read() })
	}
	reading.Wait()
	for i, what := range []string{"jobs", "checks", "statuses"} {
		if failures[i] != nil {
			unread = append(unread, Unread{what, failures[i].Error()})
		}
	}
	return slices.Concat(found...), unread
}

func (c *Client) failingJobs(ctx context.Context, commit string, at time.Time) (jobs []Job, err error) {
	runs, err := c.workflowRuns(ctx, gh.ListWorkflowRunsOptions{HeadSHA: commit}, pageSize)
	if err != nil {
		return nil, err
	}
	type key struct {
		workflow int64
		event    string
	}
	seen := map[key]bool{}
	for _, run := range runs {
		of := key{run.GetWorkflowID(), run.GetEvent()}
		if seen[of] || run.GetConclusion() == "skipped" {
			continue
		}
		seen[of] = true
		if run.GetConclusion() == "success" {
			continue
		}
		failed, err := c.FailedJobs(ctx, run.GetID()) // one that is under way may have some already
		if err != nil {
			return jobs, err
		}
		approved, err := c.ApprovedRun(ctx, workflowRun(run), at)
		if err != nil {
			return jobs, err
		}
		for _, job := range failed {
			job.Late = !approved
			jobs = append(jobs, job)
		}
	}
	return jobs, nil
}

// workflowRuns lists the newest first.
func (c *Client) workflowRuns(
	ctx context.Context, filter gh.ListWorkflowRunsOptions, count int,
) ([]*gh.WorkflowRun, error) {
	filter.PerPage = count
	runs, _, err := c.rest.Actions.ListRepositoryWorkflowRuns(ctx, c.owner, c.name, &filter)
	if err != nil {
		return nil, explain(err, "list the workflow runs of "+c.FullName(), "actions: read")
	}
	return runs.WorkflowRuns, nil
}

func (c *Client) failingCheckRuns(ctx context.Context, commit string) (jobs []Job, err error) {
	checks, err := allPages(func(page gh.ListOptions) ([]*gh.CheckRun, *gh.Response, error) {
		options := &gh.ListCheckRunsOptions{ListOptions: page}
		list, resp, err := c.rest.Checks.ListCheckRunsForRef(ctx, c.owner, c.name, commit, options)
		if err != nil {
			return nil, nil, err
		}
		return list.CheckRuns, resp, nil
	})
	for _, check := range checks {
		red := failed(check.GetConclusion()) || check.GetConclusion() == "action_required"
		if red && check.GetApp().GetSlug() != "github-actions" {
			output := check.GetOutput()
			summary := strings.Join([]string{output.GetTitle(), output.GetSummary(), output.GetText()}, "\n")
			jobs = append(jobs, Job{Name: check.GetName(), URL: check.GetHTMLURL(), Summary: strings.TrimSpace(summary)})
		}
	}
	return jobs, explain(err, "read the checks of other services", "checks: read")
}

func (c *Client) failingStatuses(ctx context.Context, commit string) (jobs []Job, err error) {
	statuses, err := allPages(func(page gh.ListOptions) ([]*gh.RepoStatus, *gh.Response, error) {
		combined, resp, err := c.rest.Repositories.GetCombinedStatus(ctx, c.owner, c.name, commit, &page)
		if err != nil {
			return nil, nil, err
		}
		return combined.Statuses, resp, nil
	})
	for _, status := range statuses {
		if status.GetState() == "failure" || status.GetState() == "error" {
			jobs = append(jobs, Job{Name: status.GetContext(), URL: status.GetTargetURL(), Summary: status.GetDescription()})
		}
	}
	return jobs, explain(err, "read the statuses of other services", "statuses: read")
}

// FailedRuns lists the repository's latest workflow runs that failed, newest first.
func (c *Client) FailedRuns(ctx context.Context, count int) (failed []WorkflowRun, err error) {
	runs, err := c.workflowRuns(ctx, gh.ListWorkflowRunsOptions{Status: "failure"}, count)
	for _, run := range runs {
		failed = append(failed, workflowRun(run))
	}
	return failed, err
}

// ApprovedRun reports whether the logs of a run are free of what strangers wrote
// after a time: it began by then, or a writer or the bot ran this repository's own code.
func (c *Client) ApprovedRun(ctx context.Context, run WorkflowRun, at time.Time) (bool, error) {
	if !run.CreatedAt.After(at) {
		return true, nil
	}
	if run.Fork {
		return false, nil
	}
	self, err := c.Identity(ctx)
	if err != nil || self.Is(run.Actor) {
		return err == nil, err
	}
	return c.CanWrite(ctx, run.Actor.Login)
}
