// Package story lets a test tell what happens in a repository and run the real
// pipeline on it, with real git, the fake GitHub and a scripted model. With the
// integration tag the runs are sandboxed and GitHub's traffic is validated.
package story

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakegithub/githubtest"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/state"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// The people. Only the maintainer has write access.
const (
	Maintainer = "maintainer"
	Reporter   = "reporter"
)

// Story is a repository with an open issue, and a bot that holds the Actions token.
type Story struct {
	T        testing.TB
	GitHub   *fakegithub.Server
	Repo     *fakegithub.Repo
	Issue    *fakegithub.Issue
	Pipeline *resolver.Pipeline
	Folder   state.Folder
}

// New starts a story in the repository of Files, with more files laid over it.
func New(t testing.TB, more ...fakegithub.Files) *Story {
	return In(t, fakegithub.RepoSpec{Name: "acme/calc", Files: Files(more...)})
}

// In starts a story in any repository.
func In(t testing.TB, spec fakegithub.RepoSpec) *Story {
	t.Helper()
	pipeline := &resolver.Pipeline{Patience: time.Millisecond}
	s := &Story{T: t, GitHub: githubtest.New(t), Folder: state.Folder(t.TempDir()), Pipeline: pipeline}
	s.Repo = s.GitHub.AddRepo(spec)
	s.Repo.Grant(fakegithub.Write, Maintainer)
	s.Issue = s.Repo.OpenIssue(Reporter, "add subtracts", "`sh add.sh 2 2` prints 0.")
	s.Connect(github.Options{Token: s.Repo.ActionsToken()})
	s.Set("state-dir", string(s.Folder))
	s.Set("sandbox", Sandbox)
	return s
}

// Connect gives the bot other credentials.
func (s *Story) Connect(options github.Options) {
	s.T.Helper()
	options.Endpoints.API = s.GitHub.APIURL
	var err error
	s.Pipeline.GitHub, err = github.New(options)
	if err != nil {
		s.T.Fatal(err)
	}
}

// Set changes one of the operator's settings.
func (s *Story) Set(name string, values ...string) {
	s.T.Helper()
	if err := s.Pipeline.Settings.Set(name, values...); err != nil {
		s.T.Fatal(err)
	}
}

// Label has the maintainer ask for a fix with the label.
func (s *Story) Label() *fakegithub.Event { return s.Issue.AddLabel(Maintainer, "fix-me") }

// Say has the maintainer comment on the issue.
func (s *Story) Say(text string) *fakegithub.Event { return s.Issue.Comment(Maintainer, text).Event }

// Run is a run that has ended.
type Run struct {
	record.Outcome
	Err   error
	ID    string
	Model *llmtest.Model
	Log   *event.Log
	t     testing.TB
}

// Run gives the bot an event, and its model a script.
func (s *Story) Run(e *fakegithub.Event, steps ...llmtest.Step) Run {
	s.T.Helper()
	return s.RunWith(s.T.Context(), e, llmtest.New(steps...), func(*resolver.Request) {})
}

// RunWith is Run with a context, a model and a last word on the request.
func (s *Story) RunWith(
	ctx context.Context, e *fakegithub.Event, model *llmtest.Model, adjust func(*resolver.Request),
) Run {
	s.T.Helper()
	pipeline := *s.Pipeline
	pipeline.Model = model
	request, err := pipeline.ForEvent(ctx, e.Name, e.Payload)
	request.ID, request.Log = state.NewRunID(), &event.Log{}
	adjust(&request)
	failed := record.Outcome{Kind: record.Failed}
	run := Run{Outcome: failed, Err: err, ID: request.ID, Model: model, Log: request.Log, t: s.T}
	if reason, ignored := errors.AsType[trigger.Ignored](err); ignored {
		run.Kind, run.Reason, run.Err = record.Ignored, reason.Error(), nil
	} else if err == nil {
		var result resolver.Result
		result, run.Err = pipeline.Run(ctx, request)
		run.Outcome = result.Outcome
	}
	if left, _ := os.ReadDir(filepath.Join(string(s.Folder), "work")); len(left) > 0 {
		s.T.Errorf("the checkout was not removed: %v", left)
	}
	return run
}

// Want ends the test unless the run ended in this way.
func (r Run) Want(kind record.Kind) Run {
	r.t.Helper()
	if r.Kind != kind {
		r.t.Fatalf("the outcome is %v, not %s (%v)\n%s", r.Outcome, kind, r.Err, report.Summarize(r.Log.Since(0)).Text())
	}
	return r
}

// Seen returns all the text of the model's last request.
func (r Run) Seen() string {
	requests := r.Model.Requests()
	if len(requests) == 0 {
		return ""
	}
	last := requests[len(requests)-1]
	parts := []string{last.System}
	for _, message := range last.Messages {
		for _, result := range message.Results {
			parts = append(parts, result.Text)
		}
		if message.Role == llm.User {
			parts = append(parts, message.Text)
		}
	}
	return strings.Join(parts, "\n")
}

// Summary returns the run's status comment on an issue or pull request, which
// must be its only one.
func (r Run) Summary(on *fakegithub.Issue) string {
	r.t.Helper()
	var found []string
	for _, comment := range on.Comments() {
		if marker, ok := record.ReadMarker(comment.Body); ok && marker.ID == r.ID {
			found = append(found, comment.Body)
		}
	}
	if len(found) != 1 {
		r.t.Fatalf("the run has %d status comments: %q", len(found), found)
	}
	return found[0]
}

// Holds fails the test unless text has each of the parts.
func Holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// Lacks fails the test if text has any of the parts.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}
