package main

import (
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

func TestADryReviewNeedsNoPushAccess(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Repo.Grant(fakegithub.Read, "reader")
	s.Repo.Commit(story.Reporter, "topic", "Multiply", fakegithub.Files{"mul.sh": story.Fixed})
	pull := s.Repo.OpenPull(fakegithub.PullSpec{Author: story.Reporter, Head: "topic", Title: "Multiply"})
	pull.Review(story.Maintainer, fakegithub.Commented, "Is this right?")
	model, _ := hosted(t, llm.Messages, llmtest.Call("finish", `{"summary": "No bug.", "findings": []}`))
	env := s.GitHub.Env(s.GitHub.UserToken("reader"))
	story.Holds(t, program(t, "review|acme/calc#2|--dry-run", env, model).exits(0).stdout.String(), "No bug.")
}
