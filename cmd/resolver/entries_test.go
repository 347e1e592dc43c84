package main

import (
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

// delivered is all that a maintainer gets, less what names the run or the bot.
type delivered struct {
	Files                fakegithub.Files
	Commit, Title, Body  string
	Summary, Instruction string
	Draft                bool
}

func deliveredIn(s *story.Story, model *llmtest.Model) delivered {
	pull := s.Repo.Pulls()[0]
	particular := regexp.MustCompile(`(?s)<sub>.*|\b[0-9a-f]{12,40}\b|\([\d.]+m?s\)`)
	return delivered{
		Files: s.Repo.Files(pull.Head), Commit: s.Repo.Log(pull.Head)[0].Message, Title: pull.Title, Draft: pull.Draft,
		Body:        particular.ReplaceAllString(pull.Body, ""),
		Summary:     particular.ReplaceAllString(s.Issue.Comments()[0].Body, ""),
		Instruction: model.Requests()[0].Messages[0].Text,
	}
}

func TestTheActionTheCommandAndTheServerDeliverTheSame(t *testing.T) {
	t.Parallel()
	entries := map[string]func(*story.Story, fakegithub.Env){
		"action": func(s *story.Story, model fakegithub.Env) {
			program(s.T, "action", s.Label().ActionEnv(s.Repo.ActionsToken()), model).exits(0)
		},
		"fix": func(s *story.Story, model fakegithub.Env) {
			program(s.T, "fix|acme/calc#1", s.GitHub.Env(s.Repo.ActionsToken()), model).exits(0)
		},
		"serve": func(s *story.Story, model fakegithub.Env) { serveInProcess(s, model)(s.Label()) },
	}
	got := map[string]delivered{}
	for name, enter := range entries {
		s := story.New(t)
		leak := story.Bash("ln -s /etc/passwd link")
		model, script := hosted(t, llm.Chat, append([]llmtest.Step{leak}, story.Fix()...)...)
		enter(s, model)
		got[name] = deliveredIn(s, script)
	}
	story.Holds(t, got["action"].Summary, "**Opened #2.**", "Held back `link`")
	if diff := cmp.Diff(got["action"], got["fix"]) + cmp.Diff(got["action"], got["serve"]); diff != "" {
		t.Error(diff)
	}
}
