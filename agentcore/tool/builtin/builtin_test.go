package builtin_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool/builtin"
	"github.com/issueresolver/issue-resolver/agentcore/tool/files"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tooltest"
)

type args = tooltest.Arguments

func TestTheDefaultToolsAreSmall(t *testing.T) {
	t.Parallel()
	env, size := tooltest.Env(t, nil), 0
	for _, name := range []string{"bash", "read", "write", "edit", "finish"} {
		tools, err := builtin.Factories()[name](t.Context(), env, nil)
		if err != nil || tools[0].Definition().Name != name {
			t.Fatalf("%s: %v", name, err)
		}
		encoded, _ := json.Marshal(tools[0].Definition())
		size += len(encoded)
	}
	t.Logf("%d bytes", size)
	if size > 2000 {
		t.Errorf("the definitions take %d bytes at every step", size)
	}
}

func TestUnknownOptionsAreRefused(t *testing.T) {
	t.Parallel()
	for name, factory := range builtin.Factories() {
		if _, err := factory(t.Context(), tooltest.Env(t, nil), json.RawMessage(`{"colour":1}`)); err == nil || !strings.Contains(err.Error(), "colour") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestBashReportsItsFolderAndExitCode(t *testing.T) {
	t.Parallel()
	env := tooltest.Env(t, map[string]string{"sub/file": ""})
	bash, sub := builtin.Bash(env), env.Workspace.Root()+"/sub"
	observation := tooltest.Fails(t, bash, args{"command": "cd sub; echo oops >&2; exit 3"}, "oops\n[exit code 3]\n[now in "+sub+"]")
	var data builtin.BashData
	if err := json.Unmarshal(observation.Data, &data); err != nil || data != (builtin.BashData{ExitCode: 3, Dir: sub}) {
		t.Errorf("got %+v, %v", data, err)
	}
	if action := tooltest.Bind(t, bash, args{"command": "ls", "risk": "high"}).Action; action.Dir != sub || action.Command != "ls" || action.Claimed != security.High {
		t.Errorf("got %+v", action)
	}
	tooltest.Succeeds(t, bash, args{"command": "test -e file"}, "(no output)")
	tooltest.Succeeds(t, builtin.Bash(env), args{"command": "test -e sub"}, "(no output)")
}

func TestBashTimesOut(t *testing.T) {
	t.Parallel()
	tooltest.Fails(t, builtin.Bash(tooltest.Env(t, nil)), args{"command": "sleep 300", "timeout": 1}, "killed after 1 s")
}

func TestOnlyACommandThatNamesASecretGetsIt(t *testing.T) {
	t.Parallel()
	env := tooltest.Env(t, nil)
	env.Secrets.(*secret.Registry).Set("DEPLOY", "made-up-value")
	bash := builtin.Bash(env)
	tooltest.Succeeds(t, bash, args{"command": "echo $DEPLOY"}, secret.Placeholder)
	tooltest.Fails(t, bash, args{"command": "env | grep made-up"}, "exit code 1")
}

func TestNoToolLeavesHalfASecret(t *testing.T) {
	t.Parallel()
	value := "ZZZZ" + strings.Repeat("pass,phrase,", 40) + "ZZZZ"
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	env := tooltest.Env(t, map[string]string{
		"wide":    strings.Repeat(value+"-", 5000) + "\n",
		"wrapped": strings.Repeat(encoded[:300]+"\n"+encoded[300:]+"\n", 500),
	})
	env.Secrets.(*secret.Registry).Hide(value)
	for _, call := range []struct {
		tool      string
		arguments args
	}{
		{"bash", args{"command": "sort wide"}},
		{"bash", args{"command": "cat wide"}},
		{"bash", args{"command": "cat wrapped"}},
		{"read", args{"path": "wide"}},
		{"read", args{"path": "wrapped", "offset": 2, "limit": 2}},
		{"grep", args{"pattern": "Z", "path": "wide"}},
		{"process", args{"action": "start", "command": "head -c 48900 wide", "wait": 60}},
	} {
		tools, err := builtin.Factories()[call.tool](t.Context(), env, nil)
		if err != nil {
			t.Fatal(err)
		}
		text := tooltest.Succeeds(t, tools[0], call.arguments, secret.Placeholder).Text
		if strings.Contains(text, "phrase") || strings.Contains(text, encoded[24:40]) {
			t.Errorf("%v shows part of the secret", call)
		}
	}
}

func TestAFailureSurvivesInTheMiddleOfHugeOutput(t *testing.T) {
	t.Parallel()
	env := tooltest.Env(t, nil)
	observation := tooltest.Succeeds(t, builtin.Bash(env),
		args{"command": "seq 300000; echo '--- FAIL: TestNeedle'; seq 300000"}, "300000\n--- FAIL: TestNeedle\n1\n")
	_, path, _ := strings.Cut(strings.TrimSuffix(observation.Text, "]"), "[full output: ")
	if len(observation.Text) > 13_000 {
		t.Errorf("the text has %d bytes", len(observation.Text))
	}
	tooltest.Succeeds(t, files.Read(env), args{"path": path, "offset": 150_000, "limit": 1}, "150000\t150000\n")
}

func TestAFileThatWasAskedForIsNotThinned(t *testing.T) {
	t.Parallel()
	var content string
	for i := range 1000 {
		content += fmt.Sprintf("--- PASS: TestNumber%d (0.00s)\n", i)
	}
	bash := builtin.Bash(tooltest.Env(t, map[string]string{"golden": content}))
	tooltest.Succeeds(t, bash, args{"command": "cat golden"}, strings.TrimSpace(content))
	tooltest.Succeeds(t, bash, args{"command": "sh -c 'sort -s -k1,1 golden'"}, "TestNumber0 (0.00s)\n[998 passing lines]\n--- PASS: TestNumber999")
}

func TestOneViewingCommandLeavesTheRestShortened(t *testing.T) {
	t.Parallel()
	source := strings.Repeat("a line of source\nand the next\n", 1000)
	bash := builtin.Bash(tooltest.Env(t, map[string]string{
		"source": source,
		"pytest": `for i in $(seq 3000); do echo "test_a.py::test_$i PASSED [ 50%]"; done`,
	}))
	for script, shown := range map[string]string{
		"git diff --no-index --stat /dev/null source; sh pytest": "2000 insertions",
		"grep -c next source && sh pytest":                       "1000\n",
		"cat source; sh pytest":                                  source,
	} {
		text := tooltest.Succeeds(t, bash, args{"command": script}, "[2998 passing lines]").Text
		if !strings.Contains(text, shown) || len(text) > len(shown)+600 {
			t.Errorf("%s: got %d bytes: %.500s", script, len(text), text)
		}
	}
}

func TestBashIgnoresADescription(t *testing.T) {
	t.Parallel()
	tooltest.Succeeds(t, builtin.Bash(tooltest.Env(t, nil)), args{"command": "echo hi", "description": "Greet"}, "hi")
}

func TestEveryOptionalArgumentIsDescribed(t *testing.T) {
	t.Parallel()
	for name, factory := range builtin.Factories() {
		tools, err := factory(t.Context(), tooltest.Env(t, nil), nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, each := range tools {
			var schema struct {
				Properties map[string]struct{ Description string }
				Required   []string
			}
			if err := json.Unmarshal(each.Definition().Schema, &schema); err != nil {
				t.Fatal(err)
			}
			for argument, property := range schema.Properties {
				if property.Description == "" && !slices.Contains(schema.Required, argument) {
					t.Errorf("%s does not explain %s", name, argument)
				}
			}
		}
	}
}

func TestFinish(t *testing.T) {
	t.Parallel()
	if observation := tooltest.Succeeds(t, builtin.Finish(tooltest.Env(t, nil)), args{"summary": "Fixed."}, "Fixed."); !observation.Finished {
		t.Error("the run goes on")
	}
}
