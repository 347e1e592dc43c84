package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

func TestFixAfterADryRun(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	model, _ := hosted(t, llm.Gemini, append(story.Fix(), story.Fix()...)...)

	home := fakegithub.Env{"HOME": t.TempDir()}
	story.Holds(t, program(t, "log", home).exits(0).stdout.String(), "no runs")

	dry := program(t, "fix|"+s.Issue.URL+"#issuecomment-1|--dry-run", s.GitHub.Env(s.GitHub.UserToken("stranger")), model, home).exits(0)
	story.Holds(t, dry.stdout.String(), "+"+story.Fixed, "would open this draft pull request.**\n\n# Fix: add subtracts", "It adds now.")
	if said := strings.ToLower(dry.stdout.String() + dry.stderr.String()); strings.Contains(said, "opened") || strings.Contains(said, "<!--") {
		t.Errorf("the dry run claims too much, or shows markers:\n%s", said)
	}
	story.Holds(t, dry.stderr.String(), "write add.sh", "nothing was written")
	if len(s.Repo.Branches()) > 1 || len(s.Issue.Comments()) > 0 {
		t.Fatal("the dry run wrote to GitHub")
	}

	var outcome map[string]any
	fix := program(t, "fix|1|--json", s.GitHub.Env(s.GitHub.UserToken(story.Maintainer)), model, home)
	shell(t, fix.Dir, "", "git init -q && git remote add origin "+s.Repo.CloneURL)
	fix.exits(0)
	if err := json.Unmarshal(fix.stdout.Bytes(), &outcome); err != nil || outcome["outcome"] != "opened" || outcome["pull-request-number"] != 2.0 || outcome["dry-run"] != nil {
		t.Errorf("%s: %v", &fix.stdout, err)
	}
	if diff := cmp.Diff(fixed, s.Repo.Files("resolver/issue-1")); diff != "" {
		t.Error(diff)
	}

	runs := strings.Split(program(t, "log", home).exits(0).stdout.String(), "\n")
	story.Holds(t, runs[1], "acme/calc#1", "/pull/2 (checked)")
	story.Holds(t, runs[2], "acme/calc#1", "dry run: would open a pull request (checked)")
	for _, format := range []string{"text", "markdown", "html"} {
		shown := program(t, "log|"+strings.Fields(runs[2])[0]+"|--format|"+format, home).exits(0).stdout.String()
		story.Holds(t, shown, "would open")
		story.Lacks(t, shown, "opened on", ">opened<", "Opened")
	}
}

func TestADryRunsJSONSaysThatItIsOne(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	model, _ := hosted(t, llm.Chat, story.Fix()...)
	dry := program(t, "fix|acme/calc#1|--dry-run|--json", s.GitHub.Env(s.GitHub.UserToken(story.Maintainer)), model).exits(0)
	story.Holds(t, dry.stdout.String(), `"dry-run":true`, `"outcome":"opened"`)
	story.Lacks(t, dry.stdout.String(), "pull-request-url")
}

func TestFixNamesAWrongTarget(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	model, _ := hosted(t, llm.Chat)
	for target, want := range map[string]string{
		"acme/calc#9": "acme/calc#9", "acme/other#1": "acme/other", "seven": "owner/repo#", "7": "run this in a clone, or write owner/repo#7", "https://elsewhere.example/acme/calc/issues/1": "GITHUB_SERVER_URL",
	} {
		said := program(t, "fix|"+target, s.GitHub.Env(s.Repo.ActionsToken()), model).exits(2).stderr.String()
		if story.Holds(t, said, want); strings.Count(said, "\n") != 1 {
			t.Errorf("%q is not one line", said)
		}
	}
}

func TestRunStopsAtItsLimitAndIsResumed(t *testing.T) {
	t.Parallel()
	env, model := hosted(t, llm.Messages, story.Bash("echo one > a.txt"), story.Bash("echo two >> a.txt"), llmtest.Say("It has two lines."))
	home := fakegithub.Env{"HOME": t.TempDir()}
	first := program(t, "run|Write a file.|--max-iterations|1", env, home)
	if err := os.WriteFile(filepath.Join(first.Dir, "CLAUDE.md"), []byte("\ufeffBe brief.\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	story.Holds(t, first.exits(1).stderr.String(), "limit of 1 step", "resolver run --resume ")
	story.Holds(t, program(t, "run|--resume|last", env, home).exits(2).stderr.String(), "resume it there")

	second := program(t, "run|--resume|last|--max-iterations|2", env, home)
	second.Dir = first.Dir
	second.exits(0)
	if written, _ := os.ReadFile(filepath.Join(first.Dir, "a.txt")); second.stdout.String() != "It has two lines.\n" || string(written) != "one\ntwo\n" {
		t.Errorf("said %q, wrote %q", &second.stdout, written)
	}
	story.Holds(t, model.Requests()[0].System, "\nBe brief.\n")
	story.Holds(t, program(t, "log|last", home).exits(0).stdout.String(), "bash echo two >> a.txt", "finished\n3 steps")
	story.Holds(t, program(t, "log|--json", home).exits(0).stdout.String(), `"subject":"Write a file.","result":"finished"`)
}
