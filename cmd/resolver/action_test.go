package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
	"github.com/issueresolver/issue-resolver/internal/story"
)

var fixed = story.Files(fakegithub.Files{"add.sh": story.Fixed})

func TestTheActionOpensAPullRequestThroughEachModelAPI(t *testing.T) {
	t.Parallel()
	for _, api := range fakemodel.APIs() {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			model, _ := hosted(t, api, story.Fix()...)
			inputs := fakegithub.Env{
				"INPUT_LLM-MODEL": model["LLM_MODEL"], "INPUT_LLM-API-KEY": model["LLM_API_KEY"] + "\n", "INPUT_LLM-BASE-URL": model["LLM_BASE_URL"],
				"INPUT_CHECK": "", "INPUT_PR-TYPE": "ready", "RESOLVER_PR_TYPE": "draft",
			}
			step := program(t, "action", s.Label().ActionEnv(s.Repo.ActionsToken()), inputs).exits(0)

			outputs, pull := step.outputs(), s.Repo.Pulls()[0]
			want := map[string]string{
				"outcome": "opened", "proof": "checked", "pull-request-url": pull.URL, "pull-request-number": "2", "branch": "resolver/issue-1",
				"cost": outputs["cost"], "cost-guessed": "false", "log-path": outputs["log-path"],
			}
			if diff := cmp.Diff(want, outputs) + cmp.Diff(fixed, s.Repo.Files(pull.Head)); diff != "" || pull.Draft || outputs["cost"] == "0.0000" {
				t.Errorf("draft %t, outputs %v\n%s", pull.Draft, outputs, diff)
			}
			story.Holds(t, step.stdout.String(), "::group::Working\n", "write add.sh", "::endgroup::\nopened "+pull.URL)
			story.Holds(t, step.file("GITHUB_STEP_SUMMARY"), "**Opened #2.**")
			story.Holds(t, s.Issue.Comments()[0].Body, "**Opened #2.**", "/actions/runs/")
			for format, part := range map[string]string{"text": "│ Wrote add.sh", "markdown": "**Opened #2.**", "html": `">&#43;echo`, "json": `"topic":"outcome"`} {
				story.Holds(t, program(t, "log|"+outputs["log-path"]+"|--format|"+format).exits(0).stdout.String(), part)
			}
		})
	}
}

func TestAnEventForOthersNeedsNoCredentials(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	step := program(t, "action", s.Issue.Comment("other[bot]", "/resolver").Event.ActionEnv("")).exits(0)
	if step.outputs()["outcome"] != "ignored" || len(s.GitHub.Requests()) > 0 {
		t.Error(step.outputs(), s.GitHub.Requests())
	}
}

func TestAWrongSettingGetsOneLineBeforeAnythingIsWrittenOrSpent(t *testing.T) {
	t.Parallel()
	notJSON := filepath.Join(t.TempDir(), "event.json")
	if err := os.WriteFile(notJSON, []byte("label: fix-me"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ variable, value, want string }{
		{"GITHUB_EVENT_NAME", "", "GITHUB_EVENT_NAME"},
		{"GITHUB_EVENT_PATH", notJSON + ".missing", "GITHUB_EVENT_PATH"},
		{"GITHUB_EVENT_PATH", notJSON, "not GitHub's JSON"},
		{"GITHUB_TOKEN", "", "GITHUB_TOKEN"},
		{"GITHUB_TOKEN", "ghs_wrongwrongwrong", "GITHUB_TOKEN"},
		{"GITHUB_API_URL", "ftp://127.0.0.1", "GITHUB_API_URL"},
		{"INPUT_APP-ID", "12", "GITHUB_APP_PRIVATE_KEY"},
		{"LLM_API_KEY", "sk-wrong-key-123", "LLM_API_KEY"},
		{"LLM_MODEL", "anthropic/", "anthropic/"},
		{"LLM_REASONING_EFFORT", "hard", "LLM_REASONING_EFFORT"},
		{"LLM_BASE_URL", "::", "LLM_BASE_URL"},
		{"INPUT_MAX-COST", "five", "the input max-cost"},
		{"RESOLVER_SANDBOX", "off", "RESOLVER_SANDBOX"},
		{"INPUT_STATE-DIR", notJSON, "state-dir"},
		{"INPUT_SECRETS", "NOT_SET", "NOT_SET has no value"},
		{"INPUT_MOUNTS", notJSON + ".missing", "event.json.missing"},
		{"INPUT_PROTECTED-PATHS", "[", "["},
	} {
		t.Run(test.variable, func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			env, model := hosted(t, llm.Messages)
			step := program(t, "action", s.Label().ActionEnv(s.Repo.ActionsToken()), env, fakegithub.Env{test.variable: test.value}).exits(2)
			lines := regexp.MustCompile(`(?m)^::error::.*`).FindAllString(step.stdout.String(), -1)
			if len(lines) != 1 || !strings.Contains(lines[0], test.want) || step.stderr.Len() > 0 || step.outputs()["outcome"] != "failed" {
				t.Errorf("%s%s", &step.stdout, &step.stderr)
			}
			if len(model.Requests()) > 0 || len(s.Issue.Comments()) > 0 {
				t.Errorf("%d model calls, %d comments", len(model.Requests()), len(s.Issue.Comments()))
			}
		})
	}
}

func TestTheRunnerObeysNothingThatOthersWrote(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	const orders = "\n::add-mask::x\r ::warning::y\u2028::warning::z ##[error]w"
	s.Issue.Rename(story.Reporter, strings.ReplaceAll(orders, "\n", ""))
	env, _ := hosted(t, llm.Chat, llmtest.Together(llmtest.Say(orders), story.Bash("echo '"+orders+"'")), llmtest.Fail(&llm.Error{Kind: llm.Invalid, Message: orders}))
	step := program(t, "action", s.Label().ActionEnv(s.Repo.ActionsToken()), env).exits(1)
	log := step.stdout.String() + step.stderr.String()
	story.Holds(t, log, "add-mask")
	if obeyed := regexp.MustCompile(`(^|[\r\n\x{2028}])\s*::(add-mask|warning)|##\[`).FindString(log); obeyed != "" {
		t.Errorf("%q in:\n%s", obeyed, log)
	}
}

func TestACancelledJobPushesItsWork(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	started := make(chan *process, 1)
	env, _ := hosted(t, llm.Messages, story.Write("add.sh", story.Fixed), func(request llm.Request) (llm.Response, error) {
		job := <-started
		s.GitHub.Before("POST .*git-receive-pack", func() { _ = job.Process.Signal(syscall.SIGTERM) })
		for range 2 { // as from a wrapper that passes on the terminal's signal
			_ = job.Process.Signal(syscall.SIGINT)
			time.Sleep(20 * time.Millisecond)
		}
		return story.Bash("sleep 600")(request)
	})
	job := program(t, "action", s.Label().ActionEnv(s.Repo.ActionsToken()), env)
	if err := job.Start(); err != nil {
		t.Fatal(err)
	}
	started <- job
	if diff := cmp.Diff("stopped", job.exits(1).outputs()["outcome"]) + cmp.Diff(fixed, s.Repo.Files("resolver/issue-1")); diff != "" {
		t.Error(diff)
	}
	story.Holds(t, s.Issue.Comments()[0].Body, "was cancelled")
}

func TestTheActionAsAnAppNarrowsAndRevokesItsToken(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	app := s.GitHub.NewApp("fixer")
	app.Install("acme")
	env, _ := hosted(t, llm.Responses, story.Fix()...)
	job, before := s.Label().ActionEnv(s.Repo.ActionsToken()), len(s.GitHub.Tokens())
	program(t, "action", job, env, fakegithub.Env{"INPUT_APP-ID": fmt.Sprint(app.ID), "INPUT_APP-PRIVATE-KEY": strings.ReplaceAll(app.PrivateKey, "\n", `\n`)}).exits(0)
	for _, request := range s.GitHub.Requests() {
		if strings.HasSuffix(request.Path, "/access_tokens") {
			story.Holds(t, request.Body, `"repositories":["calc"]`)
		}
	}
	if author := s.Repo.Pulls()[0].Author; author != app.Login || len(s.GitHub.Tokens()) != before {
		t.Errorf("by %s, with %d tokens left", author, len(s.GitHub.Tokens())-before)
	}
}
