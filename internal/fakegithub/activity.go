package fakegithub

import (
	"net/http"
	"slices"
	"time"
)

// activity is a movement of a ref, at the time when GitHub saw it.
type activity struct {
	refUpdate
	id    int64
	login string
	at    time.Time
}

func listActivity(c *call) (any, error) {
	ref := c.query("ref")
	found := where(c.repo.activity, func(a activity) bool { return ref == "" || a.ref == ref || a.ref == heads+ref })
	slices.Reverse(found)
	return each(found[:min(len(found), c.pageSize())], func(a activity) object {
		kind := "push"
		if a.old == zeroSHA {
			kind = "branch_creation"
		} else if a.new == zeroSHA {
			kind = "branch_deletion"
		}
		return object{
			"id": a.id, "node_id": "PSH_kw" + decimal(a.id), "before": a.old, "after": a.new, "ref": a.ref,
			"timestamp": a.at, "activity_type": kind, "actor": c.userJSON(a.login),
		}
	}), nil
}

// StartRun records a workflow run that is under way, and returns its id.
// cancelled runs when a client cancels it, and must not call the server.
func (r *Repo) StartRun(cancelled func()) int64 {
	defer r.server.lock()()
	id := r.server.newWideID()
	r.running = append(r.running, runningRun{id, cancelled})
	return id
}

type runningRun struct {
	id        int64
	cancelled func()
}

func cancelRun(c *call) (any, error) {
	if c.run() != nil {
		return nil, refuse(http.StatusConflict, "Cannot cancel a workflow run that is completed.")
	}
	for _, run := range c.repo.running {
		if decimal(run.id) == c.params["run_id"] {
			run.cancelled()
			return withStatus{http.StatusAccepted, object{}}, nil
		}
	}
	return nil, notFound()
}

func (r *Repo) runningJSON(id int64) object {
	spec := RunSpec{Workflow: "resolver", Head: r.DefaultBranch, SHA: r.ref(heads + r.DefaultBranch), Actor: r.Owner}
	run := &Run{RunSpec: spec, ID: id, repo: r, headRepo: r, number: 1, trigger: "issues", at: r.server.Now()}
	return run.json().with(object{"status": "in_progress", "conclusion": nil})
}
