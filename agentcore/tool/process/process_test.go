package process_test

import (
	"os"
	"os/signal"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/process"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tooltest"
)

type args = tooltest.Arguments

func TestMain(m *testing.M) {
	// A script's background job ignores interrupts, and so would the programs that it starts.
	if signal.Ignored(os.Interrupt) {
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
	m.Run()
}

func newTool(t *testing.T) tool.Tool {
	p := process.New(tooltest.Env(t, nil))
	tooltest.CloseAfter(t, p)
	return p
}

// until makes a call, and then polls process 1 until it has printed want.
func until(t *testing.T, p tool.Tool, arguments args, want string) {
	t.Helper()
	var text string
	for range 30 {
		if text += tooltest.Call(t, p, arguments).Text; strings.Contains(text, want) {
			return
		}
		arguments = args{"action": "poll", "id": 1}
	}
	t.Fatalf("got %q, want %q", text, want)
}

func TestAnInteractiveProgram(t *testing.T) {
	t.Parallel()
	p := newTool(t)
	until(t, p, args{"action": "start", "command": `test -t 0 && while read -p 'number? ' n; do echo "sum=$((sum += n))"; done; exit 3`}, "number? \n[process 1 is running]")
	until(t, p, args{"action": "input", "id": 1, "text": "20"}, "sum=20")
	until(t, p, args{"action": "input", "id": 1, "text": "22\n"}, "sum=42")
	until(t, p, args{"action": "input", "id": 1, "text": "^D"}, "[process 1 ended with exit code 3]")
	tooltest.Fails(t, p, args{"action": "poll", "id": 1}, "There is no process 1")
}

func TestInterruptAndKill(t *testing.T) {
	t.Parallel()
	for want, stop := range map[string]args{
		"exit code 130": {"action": "input", "id": 1, "text": "^C"},
		"exit code 137": {"action": "kill", "id": 1},
	} {
		p := newTool(t)
		until(t, p, args{"action": "start", "command": "printf 'ready '; exec sleep 300"}, "ready")
		until(t, p, stop, want)
	}
}

func TestOutputIsBoundedAndSaysSo(t *testing.T) {
	t.Parallel()
	observation := tooltest.Succeeds(t, newTool(t), args{"action": "start", "command": "printf '%01000d\n' $(seq 5000)", "wait": 120}, "earlier bytes were dropped")
	if len(observation.Text) > 13_000 || !strings.Contains(observation.Text, "05000\n[full output: /") {
		t.Errorf("got %d bytes that end in %q", len(observation.Text), observation.Text[len(observation.Text)-200:])
	}
}

func TestInputIsACommandOnlyForAShell(t *testing.T) {
	t.Parallel()
	for program, want := range map[string]string{"cat": "", "env A=1 /bin/sh": "make clean", `cd . && "bash" --norc`: "make clean"} {
		p := newTool(t)
		start := args{"action": "start", "command": "printf '> '; " + program}
		if got := tooltest.Bind(t, p, start).Action.Command; got != start["command"] {
			t.Errorf("starting is assessed as %q", got)
		}
		tooltest.Succeeds(t, p, start, "process 1 is running")
		if got := tooltest.Bind(t, p, args{"action": "input", "id": 1, "text": "make clean"}).Action.Command; got != want {
			t.Errorf("%s: the input is assessed as %q", program, got)
		}
	}
	if _, err := newTool(t).Bind(`{"action":"input","id":1,"text":"lx\bs"}`); err == nil {
		t.Error("an editing key was accepted")
	}
}
