package resolver_test

import (
	"fmt"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// Whoever reads the run's comments could read what the model saw, so an App's
// token reaches no other private repository, even one that the App is installed on.
func TestAPrivateSubmoduleStaysEmptyUnderAnAppAndTheSummarySaysSo(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	app := s.GitHub.NewApp("resolver")
	app.Install("acme")
	s.Connect(github.Options{AppID: fmt.Sprint(app.ID), PrivateKey: app.PrivateKey})
	public := s.GitHub.NewRepo("acme/open", fakegithub.Files{"x": "for everyone"})
	private := s.GitHub.AddRepo(fakegithub.RepoSpec{Name: "acme/closed", Private: true, Files: fakegithub.Files{"x": "for a few"}})
	s.Repo.Push(fakegithub.Change{
		Author: story.Maintainer, Message: "Add libraries",
		Submodules: fakegithub.Files{"open": public.SHA("main"), "closed": private.SHA("main")},
		Files: fakegithub.Files{
			".gitmodules": "[submodule \"open\"]\npath = open\nurl = ../open.git\n[submodule \"closed\"]\npath = closed\nurl = ../closed.git\n",
		},
	})
	run := s.Run(s.Label(), fixAfter(story.Bash("cat open/x closed/x"))...).Want(record.Opened)
	story.Holds(t, run.Seen(), "for everyone")
	story.Lacks(t, run.Seen(), "for a few")
	story.Holds(t, run.Summary(s.Issue), "`closed` is missing from the checkout", "personal token that can read both")
}
