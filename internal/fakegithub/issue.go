package fakegithub

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Issue is an issue, or the issue half of a pull request, as it was when it
// was returned. Its methods act on the present state.
type Issue struct {
	Post
	Number int
	Title  string
	State  string // open or closed
	Labels []string

	live     *Issue
	pull     *Pull
	closedAt time.Time
	comments []*Comment
	timeline []*timelineEvent

	parent    *Issue
	subIssues []*Issue
}

type label struct {
	id                       int64
	name, color, description string
}

// timelineEvent is an entry such as "labeled" or "renamed".
type timelineEvent struct {
	id          int64
	kind, actor string
	at          time.Time
	label       *label
	from, to    string
}

// OpenIssue opens an issue. Each label fires a "labeled" event of its own after
// the "opened" in the Event field; [Server.Events] has them all.
func (r *Repo) OpenIssue(author, title, body string, labels ...string) *Issue {
	defer r.server.lock()()
	return snapshot(must(r.openIssue(author, title, body, labels)))
}

// Issue returns an issue or pull request as it is now, or nil.
func (r *Repo) Issue(number int) *Issue {
	defer r.server.lock()()
	if i := r.issue(number); i != nil {
		return snapshot(i)
	}
	return nil
}

// AddLabel adds a label, creating it in the repository if it is new. It returns
// nil if the label was already on.
func (i *Issue) AddLabel(login, name string) *Event {
	defer i.repo.server.lock()()
	return i.live.addLabel(login, name)
}

// RemoveLabel takes a label off. It returns nil if the label was not on.
func (i *Issue) RemoveLabel(login, name string) *Event {
	defer i.repo.server.lock()()
	return i.live.removeLabel(login, name)
}

// Edit changes the body.
func (i *Issue) Edit(editor, body string) *Event {
	defer i.repo.server.lock()()
	return i.live.editBody(editor, body)
}

// Rename changes the title, which shows in the timeline but not among the edits.
func (i *Issue) Rename(login, title string) *Event {
	defer i.repo.server.lock()()
	return i.live.rename(login, title)
}

// Close closes the issue or pull request.
func (i *Issue) Close(login string) *Event {
	defer i.repo.server.lock()()
	return i.live.setState(login, "closed")
}

// Reopen opens it again.
func (i *Issue) Reopen(login string) *Event {
	defer i.repo.server.lock()()
	return i.live.setState(login, "open")
}

func (r *Repo) issue(number int) *Issue {
	if number < 1 || number > len(r.issues) {
		return nil
	}
	return r.issues[number-1]
}

func (r *Repo) newIssue(prefix, page, author, title, body string) *Issue {
	i := &Issue{Number: len(r.issues) + 1, Title: title, State: "open"}
	i.live, i.Post = i, r.newPost(prefix, i, author, body)
	i.URL = fmt.Sprintf("%s/%s/%d", r.URL, page, i.Number)
	r.issues = append(r.issues, i)
	return i
}

func (r *Repo) openIssue(author, title, body string, labels []string) (*Issue, error) {
	if err := checkTitleAndBody(title, body); err != nil {
		return nil, err
	}
	i := r.newIssue("I", "issues", author, title, body)
	i.Labels = each(labels, func(name string) string { return r.label(name).name })
	i.Event = i.emit("opened", author, object{})
	for _, name := range labels {
		i.labelChanged("labeled", author, r.label(name))
	}
	return i, nil
}

func (r *Repo) findLabel(name string) *label {
	return first(r.labels, func(l *label) bool { return strings.EqualFold(l.name, name) })
}

func (r *Repo) label(name string) *label {
	if r.findLabel(name) == nil {
		r.labels = append(r.labels, &label{id: r.server.newWideID(), name: name, color: "ededed"})
	}
	return r.findLabel(name)
}

func (i *Issue) addLabel(login, name string) *Event {
	l := i.repo.label(name)
	if slices.Contains(i.Labels, l.name) {
		return nil
	}
	i.Labels = append(i.Labels, l.name)
	return i.labelChanged("labeled", login, l)
}

func (i *Issue) removeLabel(login, name string) *Event {
	l := i.repo.findLabel(name)
	if l == nil || !slices.Contains(i.Labels, l.name) {
		return nil
	}
	i.Labels = where(i.Labels, func(other string) bool { return other != l.name })
	return i.labelChanged("unlabeled", login, l)
}

func (i *Issue) labelChanged(action, login string, l *label) *Event {
	i.record(timelineEvent{kind: action, actor: login, label: l})
	return i.emit(action, login, object{"label": i.repo.labelJSON(l)})
}

func (i *Issue) editBody(editor, body string) *Event {
	return i.emit("edited", editor, object{"changes": i.edit(editor, body)})
}

func (i *Issue) rename(login, title string) *Event {
	old := i.Title
	i.Title = title
	i.record(timelineEvent{kind: "renamed", actor: login, from: old, to: title})
	return i.emit("edited", login, object{"changes": object{"title": object{"from": old}}})
}

func (i *Issue) setState(login, state string) *Event {
	if i.State == state {
		return nil
	}
	action := "reopened"
	i.State, i.closedAt = state, time.Time{}
	if state == "closed" {
		action, i.closedAt = "closed", i.repo.server.Now()
	}
	if i.pull != nil {
		i.pull.stateChanged(login)
	}
	i.record(timelineEvent{kind: action, actor: login})
	return i.emit(action, login, object{})
}

func (i *Issue) record(e timelineEvent) {
	e.id, e.at = i.repo.server.newWideID(), i.repo.server.Now()
	i.timeline, i.UpdatedAt = append(i.timeline, &e), e.at
}

func (i *Issue) emit(action, sender string, payload object) *Event {
	if i.pull != nil {
		subject := object{"number": i.Number, "pull_request": i.pull.fullJSON()}
		return i.repo.emit("pull_request", action, sender, payload.with(subject))
	}
	return i.repo.emit("issues", action, sender, payload.with(object{"issue": i.json()}))
}

// scope names the permission that governs the conversation.
func (i *Issue) scope() string {
	if i.pull != nil {
		return "pull_requests"
	}
	return "issues"
}
