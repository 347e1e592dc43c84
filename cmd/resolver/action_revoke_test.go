package main

import (
	"slices"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

func TestAStopOnlyStepThatIgnoresItsEventRevokesTheAppsToken(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	app := s.GitHub.NewApp("resolver")
	app.Install("acme")
	env := s.Say("/resolver fix it").ActionEnv(s.Repo.ActionsToken())
	before := s.GitHub.Tokens()
	program(t, "action", env, app.Env(), fakegithub.Env{"INPUT_STOP-ONLY": "true"}).exits(0)
	revoked := slices.ContainsFunc(s.GitHub.Requests(), func(r fakegithub.Request) bool {
		return r.String() == "DELETE /installation/token"
	})
	if left := len(s.GitHub.Tokens()) - len(before); !revoked || left != 0 {
		t.Errorf("revoked: %v; %d tokens are left", revoked, left)
	}
}
