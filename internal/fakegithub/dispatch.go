package fakegithub

import "encoding/json"

// Dispatch sends a repository_dispatch of a type, with the sender's own payload.
func (r *Repo) Dispatch(login, eventType string, payload map[string]any) *Event {
	defer r.server.lock()()
	return r.emit("repository_dispatch", eventType, login, object{"branch": r.DefaultBranch, "client_payload": payload})
}

// RunWorkflow sends a workflow_dispatch.
func (r *Repo) RunWorkflow(login string, inputs map[string]any) *Event {
	defer r.server.lock()()
	return r.emit("workflow_dispatch", "", login, object{"ref": heads + r.DefaultBranch, "inputs": inputs})
}

// Schedule returns a schedule's event with the least that GitHub puts in one. Only workflows get it.
func (r *Repo) Schedule(cron string) *Event {
	return &Event{Name: "schedule", Sender: r.Owner, Payload: must(json.Marshal(object{"schedule": cron})), repo: r}
}

// MarkReady ends a pull request's time as a draft.
func (p *Pull) MarkReady(login string) *Event {
	defer p.repo.server.lock()()
	check(p.pull.setDraft(login, false))
	return p.repo.server.events[len(p.repo.server.events)-1]
}
