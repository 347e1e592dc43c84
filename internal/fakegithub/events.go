package fakegithub

import (
	"encoding/json"
	"slices"
)

// Event is a webhook event. Every act fires them, whether a story or a client
// makes it.
type Event struct {
	Name    string // such as "issues"
	Action  string // such as "labeled"
	Sender  string
	GUID    string
	Payload []byte // as a workflow gets it; [App.Payload] adds the installation

	repo *Repo
}

// String is like "issues.labeled".
func (e *Event) String() string {
	if e.Action == "" {
		return e.Name
	}
	return e.Name + "." + e.Action
}

// Events returns all events so far, oldest first.
func (s *Server) Events() []*Event {
	defer s.lock()()
	return slices.Clone(s.events)
}

// EventsOf runs act and returns the events fired meanwhile.
func (s *Server) EventsOf(act func()) []*Event {
	before := len(s.Events())
	act()
	return s.Events()[before:]
}

func (r *Repo) emit(name, action, sender string, payload object) *Event {
	s := r.server
	payload["repository"], payload["sender"] = r.json(), s.userJSON(sender)
	if action != "" {
		payload["action"] = action
	}
	body := must(json.Marshal(payload))
	e := &Event{Name: name, Action: action, Sender: sender, GUID: s.newGUID(), Payload: body, repo: r}
	s.events = append(s.events, e)
	for _, app := range s.apps {
		if app.webhook.Automatic && app.installationFor(r) != nil {
			app.deliverLater(e, false)
		}
	}
	return e
}
