package main

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/story"
)

func TestRunHasTheFoldersSkillsHooksAndSubAgents(t *testing.T) {
	t.Parallel()
	env, model := hosted(t, llm.Messages,
		llmtest.Call("delegate", `{"tasks": [{"task": "Look."}]}`), llmtest.Call("grep", `{"pattern": "x", "path": "lib"}`), llmtest.Say("Seen."),
		llmtest.Say("Too soon."), llmtest.Say("Checked."))
	env["LLM_SUMMARY_MODEL"] = env["LLM_MODEL"]
	run := program(t, "run|Study lib.|--tools|delegate", env)
	if err := os.CopyFS(run.Dir, fstest.MapFS{
		"lib/AGENTS.md":         {Data: []byte("NESTED")},
		".agents/skills/bad.md": {Data: []byte("---\nname: a")},
		".openhands/hooks.json": {Data: []byte(`{"stop": [{"hooks": [{"command": "grep -q Checked"}]}]}`)},
	}); err != nil {
		t.Fatal(err)
	}
	story.Holds(t, run.exits(0).stdout.String(), "Checked.")
	story.Holds(t, run.stderr.String(), "bad.md: it is left out", "agent-1 (explorer): Look.", "5 steps")
	story.Holds(t, model.Requests()[2].Messages[2].Text, "NESTED")
	story.Holds(t, program(t, "run|Go.|--tools|brwoser", env).exits(2).stderr.String(), `--tools: "brwoser" is not one of`)
}

func TestUnderNohupAHangUpEndsNothing(t *testing.T) {
	t.Parallel()
	started := make(chan *process, 1)
	env, _ := hosted(t, llm.Messages, func(request llm.Request) (llm.Response, error) {
		if err := (<-started).Process.Signal(syscall.SIGHUP); err != nil {
			t.Error(err)
		}
		return story.Bash("true")(request)
	}, llmtest.Say("Done."))
	run := program(t, "run|Go.", env)
	run.Path, run.Args = exec.Command("nohup").Path, append([]string{"nohup"}, run.Args...)
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	started <- run
	run.exits(0)
}

func TestPolicyCheckReadsAScriptAsNotepadSavesIt(t *testing.T) {
	t.Parallel()
	check := program(t, "policy|check")
	check.Stdin = strings.NewReader("\ufeffgit push\r\n")
	story.Holds(t, check.exits(0).stdout.String(), "refused")
}

func TestAKeyFileIsKeptSecretHoweverItsPathWasPasted(t *testing.T) {
	t.Parallel()
	path := t.TempDir() + "/app.pem"
	if err := os.WriteFile(path, []byte("the key"), 0o600); err != nil {
		t.Fatal(err)
	}
	get := func(name string) string { return map[string]string{"GITHUB_APP_PRIVATE_KEY": path + "\n"}[name] }
	story.Holds(t, strings.Join(append(credentials(get), credentialFiles(get)...), " "), "the key", path)
}
