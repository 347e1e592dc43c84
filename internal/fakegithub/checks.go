package fakegithub

import (
	"cmp"
	"slices"
	"time"
)

// Check is the result that a service other than Actions reports on a commit.
type Check struct {
	Name       string
	Conclusion string // "success" or "failure"
	Summary    string
	URL        string
	// Status makes it a commit status, the older form, instead of a check run.
	Status bool

	id  int64
	sha string
	app string
	at  time.Time
}

// Report records a check on a commit or on the head of a branch. It replaces an earlier one of its name.
func (r *Repo) Report(rev string, check Check) {
	defer r.server.lock()()
	check.id, check.sha, check.app, check.at = r.server.newWideID(), r.SHA(rev), "other-ci", r.server.Now()
	others := where(r.checks, func(c Check) bool { return c.sha != check.sha || c.Name != check.Name })
	r.checks = append(others, check)
}

// listCheckRuns also lists the jobs of Actions, each of which is a check run with the job's id.
func listCheckRuns(c *call) (any, error) {
	sha := c.repo.SHA(c.params["ref"])
	if sha == "" {
		return nil, unprocessable("No commit found for SHA: " + c.params["ref"])
	}
	checks := slices.Clone(c.repo.checks)
	for _, run := range c.repo.runs {
		for _, j := range run.Jobs {
			checks = append(checks, Check{
				Name: j.Name, Conclusion: j.Conclusion, URL: run.page() + "/job/" + decimal(j.id),
				id: j.id, sha: run.SHA, app: "github-actions", at: run.at,
			})
		}
	}
	checks = where(checks, func(check Check) bool { return check.sha == sha && !check.Status })
	return object{"total_count": len(checks), "check_runs": page(c, checks, c.repo.checkRunJSON)}, nil
}

func (r *Repo) checkRunJSON(check Check) object {
	self := r.apiURL("/check-runs/%d", check.id)
	app := &App{
		ID: 1, Slug: check.app, Permissions: Permissions{}, Events: []string{},
		server: r.server, owner: r.Owner, createdAt: r.createdAt,
	}
	return object{
		"id": check.id, "node_id": "CR_kw" + decimal(check.id), "head_sha": check.sha, "name": check.Name,
		"url": self, "html_url": r.URL + "/runs/" + decimal(check.id), "details_url": orNull(check.URL),
		"status": "completed", "conclusion": check.Conclusion, "started_at": check.at, "completed_at": check.at,
		"external_id": "", "check_suite": object{"id": 1}, "app": app.json(), "pull_requests": []object{},
		"output": object{
			"title": nil, "summary": orNull(check.Summary), "text": nil,
			"annotations_count": 0, "annotations_url": self + "/annotations",
		},
	}
}

func getCombinedStatus(c *call) (any, error) {
	r, sha := c.repo, c.repo.SHA(c.params["ref"])
	if sha == "" {
		return nil, notFound()
	}
	statuses := where(r.checks, func(check Check) bool { return check.sha == sha && check.Status })
	state := ""
	for _, status := range statuses {
		if state != "failure" {
			state = status.Conclusion
		}
	}
	return object{
		"state": cmp.Or(state, "pending"), "sha": sha, "total_count": len(statuses), "repository": r.json(),
		"commit_url": r.apiURL("/commits/%s", sha), "url": r.apiURL("/commits/%s/status", sha),
		"statuses": page(c, statuses, func(status Check) object {
			return object{
				"id": status.id, "node_id": "SC_kw" + decimal(status.id), "url": r.apiURL("/statuses/%s", sha),
				"state": status.Conclusion, "context": status.Name, "description": orNull(status.Summary),
				"target_url": orNull(status.URL), "avatar_url": nil, "created_at": status.at, "updated_at": status.at,
			}
		}),
	}, nil
}
