package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

// The server's own reasons to ignore an event.
const (
	notServed      trigger.Ignored = "this server does not serve the account; its operator can add it to --accounts"
	nothingToStop  trigger.Ignored = "no run is under way"
	alreadyHandled trigger.Ignored = "the request has been handled or cancelled already"
)

// envelope is what the server reads of a payload for itself.
type envelope struct {
	Repository struct {
		Name          string
		Owner         struct{ Login string }
		DefaultBranch string `json:"default_branch"`
	}
	// An installation's events name its repositories.
	Action       string
	Installation struct{ Account struct{ Login string } }
	Repositories []struct{ Name string }
	Added        []struct{ Name string } `json:"repositories_added"`
	PullRequest  struct {
		URL    string `json:"html_url"`
		Merged bool
	} `json:"pull_request"`
	// The rest is a push's.
	Ref     string
	Forced  bool
	Commits []struct{ Added, Modified, Removed []string }
}

// accept stores a verified delivery, unless it is not for the bot. It calls no
// API, and writes nothing for an event that it ignores.
func (s *Server) accept(ctx context.Context, d delivery, payload []byte) error {
	var e envelope
	if d.Event == "" || json.Unmarshal(payload, &e) != nil {
		return &refusal{
			http.StatusBadRequest, "a delivery needs the header X-GitHub-Event and a payload of GitHub's JSON",
		}
	}
	switch owner := e.Repository.Owner.Login; {
	case d.Event == "installation" || d.Event == "installation_repositories":
		return s.installed(ctx, e)
	case !s.serves(owner) || owner == "":
		_, err := trigger.Origin(d.Event, payload)
		if err != nil {
			return ignoredOrMalformed(err)
		}
		return notServed
	case d.Event == "push" && e.mayChangeSettings():
		return s.invalidateRules(ctx, store.Name(owner, e.Repository.Name))
	case d.Event == "push":
		return trigger.OtherEvent
	}
	noted, err := s.notePull(ctx, d.Event, e)
	if err != nil {
		return err
	}
	request, known, err := s.decide(ctx, d.Event, payload, e)
	if _, ignored := errors.AsType[trigger.Ignored](err); ignored && noted {
		return nil
	} else if err != nil {
		return err
	}
	if !known {
		d.Payload = payload
		return s.inbox.put(ctx, d)
	}
	d.Trigger, err = json.Marshal(request)
	if err != nil {
		return err
	}
	return s.inbox.put(ctx, d)
}

// decide finds what an event asks for, unless that takes its repository's rules,
// which are not known, or the parsing of a text.
func (s *Server) decide(
	ctx context.Context, event string, payload []byte, e envelope,
) (request trigger.Trigger, known bool, err error) {
	rules, known, err := s.store.Rules(ctx, s.scope(e), rulesLife)
	if err != nil {
		return request, false, err
	}
	if trigger.CommandSender(event, payload, rules) != "" {
		_, err = trigger.Origin(event, payload) // the text is read once its sender has been checked
		return request, false, ignoredOrMalformed(err)
	}
	request, err = trigger.FromEvent(event, payload, rules)
	if request.Cause == trigger.Closed {
		// A run that is queued after this look finds the issue closed by itself.
		busy, err := s.store.Busy(ctx, store.Name(request.Owner, request.Repository), request.Number)
		if err != nil || busy {
			return request, true, err
		}
		return request, true, nothingToStop
	}
	if !known {
		_, err = trigger.Origin(event, payload)
	}
	return request, known, ignoredOrMalformed(err)
}

func ignoredOrMalformed(err error) error {
	if _, ignored := errors.AsType[trigger.Ignored](err); ignored || err == nil {
		return err
	}
	return &refusal{http.StatusBadRequest, err.Error()}
}

// mayChangeSettings errs towards yes where a push does not list all that it changed.
func (e envelope) mayChangeSettings() bool {
	const listedAtLeast = 20
	if e.Ref != "refs/heads/"+e.Repository.DefaultBranch {
		return false
	}
	for _, commit := range e.Commits {
		paths := slices.Concat(commit.Added, commit.Modified, commit.Removed)
		if slices.Contains(paths, config.File) || slices.Contains(paths, config.AlternateFile) {
			return true
		}
	}
	return e.Forced || len(e.Commits) == 0 || len(e.Commits) >= listedAtLeast
}
