package main

import (
	"os"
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
