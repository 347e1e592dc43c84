package main

import (
	"bufio"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/server/client"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

// startAgentServer returns the server and the address that it says it has.
func startAgentServer(t *testing.T, envs ...fakegithub.Env) (*process, string) {
	p := program(t, "agent-server|--listen|127.0.0.1:0", envs...)
	p.Stderr = nil
	stderr, err := p.StderrPipe()
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = p.Process.Kill(), p.Wait() })
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	address, ok := strings.CutPrefix(strings.TrimSpace(line), "listening on ")
	if !ok {
		t.Fatal(line)
	}
	return p, address
}

// relay gives servers one address in turn, since a port that was let go may be
// taken by any other test.
func relay(t *testing.T, current *atomic.Value) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	pour := func(to, from net.Conn) { _, _ = io.Copy(to, from); _ = to.Close() }
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", current.Load().(string))
			if err != nil {
				_ = near.Close()
				continue
			}
			go pour(near, far)
			go pour(far, near)
		}
	}()
	return listener.Addr().String()
}

func TestAgentServerResumesAfterBeingKilled(t *testing.T) {
	t.Parallel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	model, _ := hosted(t, llm.Messages,
		llmtest.Call("bash", map[string]string{"command": "echo once >> count; for i in $(seq 300); do [ -e over ] || sleep 0.1; done"}),
		llmtest.Call("bash", map[string]string{"command": "touch over; echo $GREETING $TOKEN $OPERATORS [$LLM_API_KEY$" + agentServerKey + "] $(cat count)"}),
		llmtest.Say("done"))
	env := fakegithub.Env{
		agentServerKey: "made-up-server-key-71c0", "RESOLVER_STATE_DIR": t.TempDir(),
		"RESOLVER_ENV": "GREETING=hello", "RESOLVER_SECRETS": "OPERATORS=made-up-password",
	}
	var current atomic.Value
	first, address := startAgentServer(t, model, env)
	current.Store(address)
	c, err := client.Server{URL: "http://" + relay(t, &current), Key: env[agentServerKey]}.NewConversation(t.Context(), agentcore.Spec{Policy: security.Never()})
	check(err)
	defer c.Close()
	check(c.SetSecret("TOKEN", "made-up-token"))
	check(c.Send("go"))
	ended := make(chan agentcore.State, 1)
	go func() { state, _ := c.Run(t.Context()); ended <- state }()
	count := filepath.Join(env["RESOLVER_STATE_DIR"], "agent-server", "conversations", c.ID(), "files", "count")
	for data := []byte{}; len(data) == 0 && len(ended) == 0; data, _ = os.ReadFile(count) {
		time.Sleep(10 * time.Millisecond)
	}
	current.Store("")
	check(first.Process.Kill())
	first.exits(-1)

	second, address := startAgentServer(t, model, env)
	current.Store(address)
	if state := <-ended; state.Status != event.Paused || state.Reason != agentcore.ReasonInterrupted {
		t.Fatalf("after the kill: %+v", state)
	}
	state, err := c.Run(t.Context())
	check(err)
	var output string
	for _, e := range c.Events() {
		if observation, ok := e.Payload.(event.Observation); ok {
			output = strings.TrimSpace(observation.Text)
		}
	}
	if want := "hello " + secret.Placeholder + " " + secret.Placeholder + " [] once"; state.Answer != "done" || output != want {
		t.Errorf("want %q, got %q and %+v", want, output, state)
	}
	check(second.Process.Signal(syscall.SIGTERM))
	second.exits(0)
}

func TestAgentServerNeedsAKey(t *testing.T) {
	t.Parallel()
	if p := program(t, "agent-server|--listen|127.0.0.1:0").exits(exitWrong); !strings.Contains(p.stderr.String(), agentServerKey) {
		t.Error(p.stderr.String())
	}
}
