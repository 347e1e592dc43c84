// Package process is the tool for programs that keep running: servers, REPLs,
// debuggers and anything else that needs a terminal.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const (
	defaultWait, maxWait = 2, 600 // seconds
	maxPrograms          = 32
	maxCommand           = 100_000
)

// Data is the Observation.Data of the tool.
type Data struct {
	ID int `json:"id"`
	// ExitCode is nil while the program runs.
	ExitCode *int `json:"exit_code,omitempty"`
}

type arguments struct {
	Action  string `json:"action" enum:"start,poll,input,kill"`
	Command string `json:"command,omitempty" jsonschema:"what to start"`
	ID      int    `json:"id,omitempty" jsonschema:"the number that start gave"`
	Text    string `json:"text,omitempty" jsonschema:"lines to enter, or ^C or ^D"`
	Wait    int    `json:"wait,omitempty" jsonschema:"seconds to wait for an exit or a prompt (default 2)"`
}

func (a arguments) Validate() error {
	runnable := strings.TrimSpace(a.Command) != "" && len(a.Command) <= maxCommand
	switch {
	case a.Action == "start" && (!runnable || strings.ContainsRune(a.Command, 0)):
		return fmt.Errorf("start needs a command of at most %d bytes, without NUL", maxCommand)
	case a.Action != "start" && a.ID == 0:
		return fmt.Errorf("%s needs the id that start gave", a.Action)
	case a.Action == "input" && a.Command != "":
		return errors.New("input takes text, not command")
	case a.Wait < 0:
		return errors.New("wait cannot be negative")
	case strings.ContainsFunc(a.Text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }):
		// Editing keys would make a shell run other text than was assessed.
		return errors.New("text cannot hold control characters; send ^C or ^D alone, as those two characters")
	}
	return nil
}

type manager struct {
	env tool.Env

	mu       sync.Mutex
	programs map[int]*program
	lastID   int
}

// New returns the tool. Closing it kills its programs.
func New(env tool.Env) tool.Tool {
	m := &manager{env: env, programs: map[int]*program{}}
	return tool.New("process",
		"Run an interactive or long-lived program, such as a REPL, on a terminal in the project root. "+
			"Each action returns the new output.",
		m.execute, tool.WithAction(m.describe), tool.WithClose(m.close))
}

func (m *manager) describe(a arguments) security.Action {
	action := security.Action{Root: m.env.Workspace.Root(), Dir: m.env.Workspace.Root()}
	if a.Action == "start" {
		action.Command = a.Command
	} else if p := m.find(a.ID); a.Action == "input" && !isKey(a.Text) && (p == nil || p.isShell) {
		action.Command = a.Text // an unknown program may be a shell that the same reply starts
	}
	return action
}

// startsShell errs towards yes: `env A=1 bash` and `cd x && sh` are shells too.
func startsShell(command string) bool {
	words := strings.FieldsFunc(strings.NewReplacer(`"`, "", `'`, "", `\`, "").Replace(command), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(";&|(){}`=", r)
	})
	return slices.ContainsFunc(words, func(word string) bool {
		switch path.Base(word) {
		case "sh", "bash", "dash", "ash", "zsh", "ksh", "csh", "tcsh", "fish", "shell",
			"$SHELL", "SHELL", "$BASH", "$0", "su", "sudo", "ssh", "script", "tmux", "screen":
			return true
		}
		return false
	})
}

func (m *manager) execute(ctx context.Context, a arguments) (tool.Observation, error) {
	if a.Action == "start" {
		id, err := m.start(ctx, a.Command)
		if err != nil {
			return tool.Failure(ctx, err)
		}
		a.ID = id
	}
	p := m.find(a.ID)
	if p == nil {
		return tool.Errorf("There is no process %d: it has ended, or was never started.", a.ID), nil
	}
	var inputErr error
	switch a.Action {
	case "input":
		inputErr = p.enter(ctx, a.Text)
	case "kill":
		p.process.Close()
	}
	text, code := p.collect(ctx, time.Duration(min(cmp.Or(a.Wait, defaultWait), maxWait))*time.Second)
	if err := ctx.Err(); err != nil {
		return tool.Observation{}, err
	}
	status := "is running"
	if code != nil {
		status = fmt.Sprintf("ended with exit code %d", *code)
		m.forget(a.ID)
	}
	if inputErr != nil {
		status += "; " + inputErr.Error()
	}
	text = output.Saving(ctx, m.env.Workspace, text, output.Options{Secrets: m.env.Secrets})
	return tool.Observation{
		Text:    strings.TrimPrefix(fmt.Sprintf("%s\n[process %d %s]", text, a.ID, status), "\n"),
		IsError: inputErr != nil || code != nil && *code != 0 && a.Action != "kill",
	}.WithData(Data{ID: a.ID, ExitCode: code})
}

func (m *manager) start(ctx context.Context, command string) (int, error) {
	secrets, err := m.env.Secrets.EnvFor(ctx, command)
	if err != nil {
		return 0, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.programs) >= maxPrograms {
		return 0, fmt.Errorf("there are %d processes already; kill one", maxPrograms)
	}
	started, err := m.env.Workspace.Start(ctx, workspace.Command{
		Args: []string{"bash", "--norc", "-c", command}, Env: append(secrets, "PYTHON_BASIC_REPL=1"), Terminal: true,
	})
	if err != nil {
		return 0, err
	}
	m.lastID++
	m.programs[m.lastID] = watch(started, startsShell(command))
	return m.lastID, nil
}

func (m *manager) find(id int) *program {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.programs[id]
}

func (m *manager) forget(id int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p := m.programs[id]; p != nil {
		_ = p.close() // it has ended already
		delete(m.programs, id)
	}
}

func (m *manager) close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	var err error
	for _, p := range m.programs {
		err = errors.Join(err, p.close())
	}
	clear(m.programs)
	return err
}
