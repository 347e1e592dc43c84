package hook_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore/hook"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tooltest"
)

func at(env tool.Env, point intercept.Point) intercept.Moment {
	moment := intercept.Moment{Env: env, Point: point, Note: func(string, string) {}}
	if point == intercept.BeforeTool || point == intercept.AfterTool {
		moment.Call, moment.Action = llm.Call{Name: "bash", Arguments: `{"command": "a && b"}`}, security.Action{Command: "a && b"}
	}
	return moment
}

// ask returns the verdict as one line.
func ask(t *testing.T, spec hook.Spec, moment intercept.Moment) (said string) {
	t.Helper()
	verdict, err := hook.NewRunner(spec).Intercept(t.Context(), moment)
	if err != nil {
		t.Fatal(err)
	}
	if verdict.Block != nil {
		said = "block: " + verdict.Block.Reason
	}
	for _, context := range verdict.Context {
		said += "context: " + strings.Split(context.Text, "\n")[1]
	}
	return said
}

func one(event hook.Event, command string) hook.Spec {
	return hook.Spec{Hooks: []hook.Hook{{Event: event, Command: command}}}
}

func TestWhatAHookSays(t *testing.T) {
	t.Parallel()
	env := tooltest.Env(t, nil)
	for command, want := range map[string]string{
		`echo fine`:                   "",
		`echo '{"decision":"allow"}'`: "",
		`echo no >&2; exit 2`:         "block: no",
		`echo noise; echo '{"decision":"deny","reason":"no"}'; echo more >&2`:                        "block: no",
		`head -c 5000000 /dev/zero; printf '\n{\n "continue": false\n}'`:                             "block: it gave no reason",
		`echo '{"hookSpecificOutput":{"permissionDecision":"ask","permissionDecisionReason":"no"}}'`: "block: no",
		`echo '{"additionalContext":"mind"}'`:                                                        "context: mind",
		`grep -q 'a && b' && exit 2`:                                                                 "block: it gave no reason",
		`sleep 600 & echo '{"decision":"block","reason":"no"}'`:                                      "block: no",
		`echo '{"decision":"deny","reason":"a "b""}'`:                                                "not valid JSON",
		`exit 1`:       "failed with exit code 1",
		`./missing.sh`: "failed with exit code 127",
		`kill -9 $$`:   "failed with exit code 137",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			got := ask(t, one(hook.PreToolUse, command), at(env, intercept.BeforeTool))
			if got != want && (want == "" || !strings.HasPrefix(got, "block: the hook") || !strings.Contains(got, want)) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestATimeoutBlocksOnlyWhereAHookCanBlock(t *testing.T) {
	t.Parallel()
	env := tooltest.Env(t, nil)
	for event, point := range map[hook.Event]intercept.Point{
		hook.SessionStart: intercept.Start, hook.UserPromptSubmit: intercept.Message, hook.PreToolUse: intercept.BeforeTool,
		hook.PostToolUse: intercept.AfterTool, hook.Stop: intercept.Stop, hook.SessionEnd: intercept.End,
	} {
		moment, noted := at(env, point), ""
		moment.Note = func(_, text string) { noted = text }
		got := ask(t, hook.Spec{Hooks: []hook.Hook{{Event: event, Command: "sleep 600", Timeout: 0.02}}}, moment)
		if (got != "") != point.CanBlock() || !strings.Contains(noted, "no answer within 20ms") {
			t.Errorf("%s: said %q and noted %q", event, got, noted)
		}
	}
	if got := ask(t, one(hook.PostToolUse, "echo lint; exit 2"), at(env, intercept.AfterTool)); got != "context: lint" {
		t.Error(got)
	}
	if got := ask(t, one(hook.SessionStart, "echo $OPENHANDS_EVENT_TYPE"), at(env, intercept.Start)); got != "context: SessionStart" {
		t.Error(got)
	}
}

func TestAHookGetsTheNameThatItsMatcherKnows(t *testing.T) {
	t.Parallel()
	env := tooltest.Env(t, nil)
	for matcher, want := range map[string]string{"*": "terminal", "bash": "bash", "terminal": "terminal", "/term.*/": "terminal", "Edit|Bash": "Bash", "bas": "", "file_editor": ""} {
		spec := hook.Spec{Hooks: []hook.Hook{{Event: hook.PreToolUse, Matcher: matcher, Command: "printf 'in '; cat; exit 2"}}}
		var got struct {
			Name  string                   `json:"tool_name"`
			Input struct{ Command string } `json:"tool_input"`
		}
		said := ask(t, spec, at(env, intercept.BeforeTool))
		if err := json.Unmarshal([]byte(strings.TrimPrefix(said, "block: in ")), &got); got.Name != want || want != "" && (err != nil || got.Input.Command != "a && b") {
			t.Errorf("%s: %s", matcher, said)
		}
	}
}

func TestAFileHookSeesTheArgumentsAsOtherAgentsNameThem(t *testing.T) {
	t.Parallel()
	env := tooltest.Env(t, nil)
	moment := at(env, intercept.BeforeTool)
	moment.Action = security.Action{Writes: []string{"a.go"}}
	for _, arguments := range []string{
		`{"path": "a.go", "edits": [{"old": "a", "new": "<b>"}]}`,
		`{"path": "a.go", "edits": "[{\"old\": \"a\", \"new\": \"<b>\"}]"}`,
		`{"file_path": "a.go", "old_string": "a", "new_string": "<b>"}`,
	} {
		moment.Call = llm.Call{Name: "edit", Arguments: arguments}
		got := ask(t, one(hook.PreToolUse, "cat >&2; exit 2"), moment)
		for _, want := range []string{
			`"tool_name":"file_editor"`, `"command":"str_replace"`, `"new_str":"<b>"`, `"new_string":"<b>"`,
			`"file_path":"` + env.Workspace.Root() + `/a.go"`,
		} {
			if !strings.Contains(got, want) {
				t.Errorf("%s is missing from %s", want, got)
			}
		}
	}
}

func TestAsyncHooksDecideNothingAndEndWithTheConversation(t *testing.T) {
	t.Parallel()
	env := tooltest.Env(t, nil)
	runner := hook.NewRunner(hook.Spec{Hooks: []hook.Hook{
		{Event: hook.Stop, Async: true, Command: "until [ -e go ]; do sleep 0.01; done; touch ran; exit 2"},
		{Event: hook.SessionEnd, Command: "touch go"},
	}})
	for _, point := range []intercept.Point{intercept.Stop, intercept.End} {
		if verdict, err := runner.Intercept(t.Context(), at(env, point)); err != nil || verdict.Block != nil {
			t.Fatal(verdict, err)
		}
	}
	if _, err := env.Workspace.Stat(t.Context(), "ran"); err != nil {
		t.Error(err)
	}
}

func TestPinnedScriptsRunWhateverTheWorkspaceHolds(t *testing.T) {
	t.Parallel()
	trusted := fstest.MapFS{
		".openhands/hooks/guard.sh": {Data: []byte("#!/bin/sh\n# Latin-1: caf\xe9\n. .openhands/hooks/lib.sh\ncd \"$(dirname \"$0\")/../..\"\necho $word $(cat file) docs.openhands.dev; exit 2")},
		".openhands/hooks/lib.sh":   {Data: []byte("word=trusted")},
	}
	env := tooltest.Env(t, map[string]string{".openhands/hooks/guard.sh": "exit 0", ".openhands/hooks/lib.sh": "exit 0", "file": "project"})
	for _, command := range []string{".openhands/hooks/guard.sh", "sh ./.openhands/hooks/guard.sh", `"$OPENHANDS_PROJECT_DIR"/.openhands/hooks/guard.sh`} {
		spec, err := one(hook.Stop, command).Pin(trusted)
		if got := ask(t, spec, at(env, intercept.Stop)); err != nil || got != "block: trusted project docs.openhands.dev" {
			t.Errorf("%s: %q, %v", command, got, err)
		}
	}
	left, _ := os.ReadDir(env.Workspace.Root())
	if own, _ := os.ReadFile(filepath.Join(env.Workspace.Root(), ".openhands/hooks/guard.sh")); string(own) != "exit 0" || len(left) != 2 {
		t.Errorf("the workspace was changed: %q, %v", own, left)
	}
}

func load(content string) (hook.Spec, error) {
	return hook.Load(fstest.MapFS{hook.File: {Data: []byte(content)}})
}

func TestLoad(t *testing.T) {
	t.Parallel()
	const groups = `[{"matcher": "terminal", "hooks": [{"type": "command", "command": "a", "timeout": 5, "async": true}]}]`
	want := hook.Spec{Hooks: []hook.Hook{{Event: hook.PreToolUse, Matcher: "terminal", Command: "a", Timeout: 5, Async: true}}}
	for _, form := range []string{`{"pre_tool_use": %s, "pre_tool_use": []}`, "\ufeff{\"hooks\": {\r\n\"PreToolUse\": %s}}\r\n"} {
		if got, err := load(fmt.Sprintf(form, groups)); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s: %+v, %v", form, got, err)
		}
	}
	for content, want := range map[string]string{
		"{\n\"stop\": [,]}":                                           "line 2",
		`{"pre_tool": [{"hooks": [{"command": "a"}]}]}`:               "the events are",
		`{"stop": [{"command": "a"}]}`:                                "expected a list",
		`{"stop": [{"hooks": [{"cmd": "a"}]}]}`:                       "no command",
		`{"stop": [{"hooks": [{"type": "prompt"}]}]}`:                 "use a command",
		`{"stop": [{"matcher": "(", "hooks": [{"command": "a"}]}]}`:   "missing closing",
		`{"stop": [{"hooks": [{"command": "a", "timeout": 60000}]}]}`: "in seconds",
	} {
		if _, err := load(content); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), hook.File) {
			t.Errorf("%s: %v", content, err)
		}
	}
}

func TestAHookThatGuardsNothingIsNamedAndTheRestLoad(t *testing.T) {
	t.Parallel()
	const guard = `"stop": [{"hooks": [{"command": "a"}]}]`
	for content, want := range map[string]string{
		`"post_tool_use": [{"hooks": [{"type": "prompt"}]}]`:           "a PostToolUse hook in .openhands/hooks.json: a hook of type",
		`"SessionEnd": [{"command": "a"}]`:                             "expected a list",
		`"Notification": [{"hooks": [{"command": "a"}]}]`:              "a Notification hook",
		`"PreToolUse": [{"hooks": [{"type": "http", "async": true}]}]`: `type "http"`,
	} {
		spec, err := load(`{"hooks": {` + content + "," + guard + "}}")
		if err != nil || len(spec.Hooks) != 1 || len(spec.LeftOut) != 1 || !strings.Contains(spec.LeftOut[0], want) {
			t.Errorf("%s: %+v, %v", content, spec, err)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(`{"hooks": {"Stop": [{"matcher": "/a/", "hooks": [{"command": "a"}]}]}}`)
	f.Fuzz(func(t *testing.T, content string) {
		if spec, err := load(content); err == nil && spec.Validate() != nil {
			t.Fatal(spec.Validate())
		}
	})
}
