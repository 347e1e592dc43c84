package builtin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const defaultTimeout, maxTimeout = 300, 3600 // seconds

// BashData is the Observation.Data of bash.
type BashData struct {
	ExitCode int  `json:"exit_code"`
	TimedOut bool `json:"timed_out,omitempty"`
	// Dir is the session's folder afterwards, unless that is the root.
	Dir string `json:"dir,omitempty"`
	// OutputPath is the file in the workspace that holds the whole output.
	OutputPath string `json:"output_path,omitempty"`
}

type bashArguments struct {
	Command string        `json:"command" jsonschema:"a bash script"`
	Timeout int           `json:"timeout,omitempty" jsonschema:"seconds (default 300)"`
	Risk    security.Risk `json:"risk,omitempty" enum:"low,medium,high" jsonschema:"of harm outside the project"`
}

// Repair drops the label that Claude Code's tool takes.
func (bashArguments) Repair(arguments map[string]any) { delete(arguments, "description") }

func (a bashArguments) Validate() error {
	if strings.TrimSpace(a.Command) == "" {
		return errors.New("command is empty")
	}
	if a.Timeout < 0 {
		return errors.New("timeout cannot be negative")
	}
	return nil
}

type bash struct {
	env     tool.Env
	session string // its own, since conversations may share a workspace
	dir     atomic.Pointer[string]
}

// Bash returns the tool that runs commands in a shell session. Action.Dir is
// the session's folder when the call is bound, so bind each call after the one
// before it has run.
func Bash(env tool.Env) tool.Tool {
	b := &bash{env: env, session: rand.Text()}
	root := env.Workspace.Root()
	b.dir.Store(&root)
	return tool.New("bash",
		"Run a command, without input. The folder and exported variables persist. Start servers with &. "+
			"risk is high if the harm could not be undone; such a call may be refused.",
		b.run,
		tool.WithAction(func(a bashArguments) security.Action {
			return security.Action{Root: root, Dir: *b.dir.Load(), Command: a.Command, Claimed: a.Risk}
		}))
}

func (b *bash) run(ctx context.Context, a bashArguments) (tool.Observation, error) {
	w := b.env.Workspace
	secrets, err := b.env.Secrets.EnvFor(ctx, a.Command)
	if err != nil {
		return tool.Failure(ctx, err)
	}
	seconds := min(cmp.Or(a.Timeout, defaultTimeout), maxTimeout)
	result, err := w.Run(ctx, workspace.Command{
		Shell: b.session, Args: []string{a.Command}, Env: secrets, Timeout: time.Duration(seconds) * time.Second,
	})
	if err != nil {
		return tool.Observation{}, err
	}
	shaping := output.ForScript(a.Command)
	shaping.Secrets = b.env.Secrets
	text := output.Of(ctx, w, result, shaping)
	switch {
	case result.TimedOut:
		text += fmt.Sprintf("\n[killed after %d s; raise timeout (at most %d), or run it with &]", seconds, maxTimeout)
	case result.ExitCode != 0:
		text += fmt.Sprintf("\n[exit code %d]", result.ExitCode)
	}
	before := b.dir.Swap(&result.Dir)
	if *before != result.Dir {
		text += "\n[now in " + output.Valid(result.Dir) + "]"
	}
	if len(result.Output) == 0 {
		text = strings.TrimPrefix(text, "\n")
	}
	if strings.TrimSpace(text) == "" {
		text = "(no output)"
	}
	data := BashData{ExitCode: result.ExitCode, TimedOut: result.TimedOut, OutputPath: result.OutputPath}
	if result.Dir != w.Root() {
		data.Dir = result.Dir
	}
	return tool.Observation{Text: text, IsError: result.ExitCode != 0}.WithData(data)
}
