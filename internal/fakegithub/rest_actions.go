package fakegithub

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"time"
)

func getWorkflowPermissions(c *call) (any, error) {
	return object{"default_workflow_permissions": "read", "can_approve_pull_request_reviews": !c.repo.noActionsPulls}, nil
}

func listRuns(c *call) (any, error) {
	fits := func(wanted string, values ...string) bool { return wanted == "" || slices.Contains(values, wanted) }
	runs := where(c.repo.runs, func(run *Run) bool {
		return fits(c.params["workflow_id"], decimal(run.workflowID()), path.Base(run.path())) &&
			fits(c.query("branch"), run.Head) && fits(c.query("head_sha"), run.SHA) &&
			fits(c.query("event"), run.trigger) && fits(c.query("status"), "completed", run.Conclusion)
	})
	slices.Reverse(runs)
	return object{"total_count": len(runs), "workflow_runs": page(c, runs, (*Run).json)}, nil
}

func (c *call) run() *Run {
	return first(c.repo.runs, func(run *Run) bool { return decimal(run.ID) == c.params["run_id"] })
}

func getRun(c *call) (any, error) {
	for _, running := range c.repo.running {
		if decimal(running.id) == c.params["run_id"] {
			return c.repo.runningJSON(running.id), nil
		}
	}
	if c.run() == nil {
		return nil, notFound()
	}
	return c.run().json(), nil
}

func listJobs(c *call) (any, error) {
	run, attempt := c.run(), c.params["attempt_number"]
	if run == nil || attempt != "" && attempt != "1" {
		return nil, notFound()
	}
	return object{"total_count": len(run.Jobs), "jobs": page(c, run.Jobs, run.jobJSON)}, nil
}

func getJob(c *call) (any, error) {
	for _, run := range c.repo.runs {
		for _, job := range run.Jobs {
			if decimal(job.id) == c.params["job_id"] {
				return run.jobJSON(job), nil
			}
		}
	}
	return nil, notFound()
}

// getJobLog needs the permission even in a public repository.
func getJobLog(c *call) (any, error) {
	if c.who.user == nil || c.who.isIntegration() && !c.who.permissions.allow("actions", "read") {
		return nil, notAccessible()
	}
	for _, run := range c.repo.runs {
		for _, job := range run.Jobs {
			if decimal(job.id) == c.params["job_id"] {
				serve := func(c *call) error { return download("text/plain", run.stampedLog(job))(c) }
				token := c.sign(http.MethodGet, time.Minute, serve)
				c.out.Header().Set("Location", fmt.Sprintf("%s/job-logs/%d.txt?jwt=%s", c.URL, job.id, token))
				return withStatus{status: http.StatusFound}, nil
			}
		}
	}
	return nil, notFound()
}
