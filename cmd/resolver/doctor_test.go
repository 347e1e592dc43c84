package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/config"
)

// findings returns the doctor's lines without their alignment.
func (p *process) findings() string { return strings.Join(strings.Fields(p.stdout.String()), " ") }

func TestTheDoctorPassesAWorkingSetUpAndWritesNothing(t *testing.T) {
	t.Parallel()
	for _, api := range fakemodel.APIs() {
		s := story.New(t)
		model, script := hosted(t, api, llmtest.Say("ready"))
		doctor := program(t, "doctor|acme/calc", s.GitHub.Env(s.GitHub.UserToken(story.Maintainer)), model).exits(0)
		sandbox := map[string]string{"none": "warning sandbox", "namespaces": "ok sandbox"}[story.Sandbox]
		story.Holds(t, doctor.findings(), "ok git /", "warning settings", sandbox, "ok github maintainer", "ok repository can push", "ok model")
		for _, request := range s.GitHub.Requests() {
			if request.Method != "GET" {
				t.Error(request)
			}
		}
		if len(script.Requests()) != 1 {
			t.Error(script.Requests())
		}
	}
}

func TestTheDoctorNamesTheRemedyForEachFault(t *testing.T) {
	t.Parallel()
	type env = fakegithub.Env
	for _, test := range []struct {
		want    string
		status  int
		arrange func(*story.Story) env
	}{
		{"failed git install git", 1, func(*story.Story) env { return env{"PATH": t.TempDir()} }},
		{"failed github cannot find out whom", 1, func(*story.Story) env { return env{"GITHUB_TOKEN": "ghp_wrongwrongwrong"} }},
		{"LLM_API_KEY", 1, func(*story.Story) env { return env{"LLM_API_KEY": "sk-wrongwrongwrong"} }},
		{"works from a guess: set LLM_PRICE", 0, func(*story.Story) env { return env{"LLM_MODEL": "claude-sonnet-99"} }},
		{"retires on 2026-11-30", 0, func(*story.Story) env { return env{"LLM_MODEL": "claude-sonnet-4-5"} }},
		{"failed sandbox", 1, func(*story.Story) env { return env{"RESOLVER_STATE_DIR": os.DevNull} }},
		{"cannot push to acme/calc", 1, func(s *story.Story) env { return env{"GITHUB_TOKEN": s.GitHub.UserToken(story.Reporter)} }},
		{`on main, .github/resolver.yml: line 1: "chek" is not a setting`, 1, func(s *story.Story) env {
			s.Repo.Commit(story.Maintainer, "main", "Typo", fakegithub.Files{config.File: "chek: make"})
			return nil
		}},
		{"warning repository the Action could only push branches", 0, func(s *story.Story) env {
			s.Repo.Grant(fakegithub.Admin, story.Maintainer)
			s.Repo.ForbidActionsPulls()
			return nil
		}},
		{"install the App on that repository", 1, func(s *story.Story) env { return s.GitHub.NewApp("bot").Env() }},
		{"failed github the App lacks issues: write", 1, func(s *story.Story) env {
			app := s.GitHub.NewApp("bot", fakegithub.Permissions{"issues": "read"})
			app.Install("acme")
			return app.Env()
		}},
	} {
		t.Run(test.want, func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			model := fakemodel.Start(llmtest.New(llmtest.Say("ready")))
			defer model.Close()
			doctor := program(t, "doctor|"+s.GitHub.URL+"/acme/calc.git", s.GitHub.Env(s.GitHub.UserToken(story.Maintainer)), model.Env(llm.Messages), test.arrange(s))
			story.Holds(t, doctor.exits(test.status).findings(), test.want)
			story.Lacks(t, doctor.findings(), "wrongwrongwrong")
		})
	}
}

func TestTheGhLoginServesOnlyItsOwnHost(t *testing.T) {
	t.Parallel()
	s, other := story.New(t), story.New(t)
	bin := t.TempDir()
	gh := "#!/bin/sh\n[ \"$*\" = 'auth token --hostname " + strings.TrimPrefix(s.GitHub.URL, "http://") + "' ] && echo " + s.GitHub.UserToken(story.Maintainer)
	if err := os.WriteFile(filepath.Join(bin, "gh"), []byte(gh), 0o700); err != nil {
		t.Fatal(err)
	}
	model, _ := hosted(t, llm.Messages, story.Fix()...)
	path := fakegithub.Env{"PATH": bin + ":" + os.Getenv("PATH")}

	for _, elsewhere := range []fakegithub.Env{other.GitHub.Env(""), {"GITHUB_SERVER_URL": s.GitHub.URL, "GITHUB_API_URL": other.GitHub.APIURL}} {
		story.Holds(t, program(t, "fix|acme/calc#1", elsewhere, model, path).exits(2).stderr.String(), "no GitHub credentials")
	}
	program(t, "action", s.Label().ActionEnv(""), model, path).exits(2)
	program(t, "fix|acme/calc#1", s.GitHub.Env(""), model, path).exits(0)
	if len(s.Repo.Pulls()) != 1 || len(other.GitHub.Requests()) > 0 {
		t.Error(s.Repo.Pulls(), other.GitHub.Requests())
	}
}

func TestEverySettingIsAFlagThatCompletes(t *testing.T) {
	t.Parallel()
	offered := program(t, "__complete|fix|--").exits(0).stdout.String()
	for _, setting := range config.Settings() {
		story.Holds(t, offered, "--"+setting.Name+"\t"+setting.Help)
	}
	story.Holds(t, program(t, "__complete|fix|--pr-type|").exits(0).stdout.String(), "draft\n")
	story.Holds(t, program(t, "completion|zsh").exits(0).stdout.String(), "#compdef resolver")
}
