package main

import (
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

func TestReviewPrintsItsFindingsOrPostsThem(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Repo.Commit(story.Reporter, "topic", "Multiply", fakegithub.Files{"mul.sh": story.Fixed})
	pull := s.Repo.OpenPull(fakegithub.PullSpec{Author: story.Reporter, Head: "topic", Title: "Multiply"})
	finish := llmtest.Call("finish", `{"summary": "One bug.", "findings": [{"path": "mul.sh", "line": 1, "severity": "high", "body": "This adds."}]}`)
	model, _ := hosted(t, llm.Messages, finish, finish)
	env := s.GitHub.Env(s.GitHub.UserToken(story.Maintainer))

	inClone := program(t, "review|2|--dry-run", env, model)
	shell(t, inClone.Dir, "", "git init -q && git remote add origin "+s.Repo.CloneURL)
	story.Holds(t, inClone.exits(0).stdout.String(), "One bug.", "**High** `mul.sh:1`\n\nThis adds.")
	if len(pull.Reviews())+len(pull.Comments()) > 0 {
		t.Error("a dry run wrote to GitHub")
	}
	story.Holds(t, program(t, "review|"+pull.URL, env, model).exits(0).stdout.String(), "reviewed "+pull.URL)
	story.Holds(t, pull.Threads()[0].Comments[0].Body, "This adds.")
	story.Holds(t, program(t, "review|acme/calc#1", env, model).exits(2).stderr.String(), "only a pull request")
}

func TestAStopOnlyStepNeedsNoModelAndDoesNothingElse(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	cancels := make(chan bool, 2)
	s.Issue.Comment(fakegithub.ActionsBot, record.Marker{ID: "working", WorkflowRun: s.Repo.StartRun(func() { cancels <- true })}.Encode())
	token := s.Repo.ActionsToken(fakegithub.Permissions{"actions": "write", "contents": "read", "issues": "read", "pull_requests": "read"})
	for want, comment := range []string{"/resolver stop subtracting", "/resolver stop, wrong approach"} {
		program(t, "action", s.Say(comment).ActionEnv(token), fakegithub.Env{"INPUT_STOP-ONLY": "true"}).exits(0)
		if len(cancels) != want {
			t.Errorf("%d cancels after %q", len(cancels), comment)
		}
	}
}
