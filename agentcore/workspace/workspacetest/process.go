package workspacetest

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

func (r rig) start(command workspace.Command) workspace.Process {
	r.Helper()
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel() // the program must outlive the context that started it
	process, err := r.w.Start(ctx, command)
	r.must(err)
	context.AfterFunc(r.ctx, func() { process.Close() })
	return process
}

// converse returns all that a program prints in answer to input, and how it ended.
func (r rig) converse(command workspace.Command, input string) (string, workspace.Result) {
	r.Helper()
	process := r.start(command)
	_, err := io.WriteString(process, input)
	r.must(err)
	r.must(process.CloseWrite())
	output, err := io.ReadAll(process)
	r.must(err)
	result, err := process.Wait(r.ctx)
	r.must(err)
	return string(output), result
}

func processChecks() map[string]func(rig) {
	return map[string]func(rig){
		"a process talks through pipes": func(r rig) {
			output, result := r.converse(workspace.Command{Args: bash("tr a-z A-Z; echo oops >&2; exit 5")}, "hello\n")
			if output != "HELLO\n" || string(result.Output) != "oops\n" || result.ExitCode != 5 {
				r.Errorf("got %q, then %q and exit code %d", output, result.Output, result.ExitCode)
			}
		},
		"a process talks through a terminal": func(r rig) {
			command := workspace.Command{Args: bash(`test -t 0 && echo "got $(cat /dev/tty)" >&2`), Terminal: true}
			output, result := r.converse(command, "hello\n")
			if !strings.Contains(output, "got hello\r\n") || result.ExitCode != 0 {
				r.Errorf("got %q and exit code %d", output, result.ExitCode)
			}
		},
		"closing a process kills its children": func(r rig) {
			process := r.start(workspace.Command{Args: bash(family)})
			child, err := bufio.NewReader(process).ReadString('\n')
			r.must(err)
			brief, cancel := context.WithTimeout(r.ctx, 10*time.Millisecond)
			defer cancel()
			if _, err := process.Wait(brief); !errors.Is(err, context.DeadlineExceeded) {
				r.Errorf("waiting for a running process gave %v", err)
			}
			r.must(process.Close())
			r.expectEnded(child)
		},
		"closing the workspace ends its processes": func(r rig) {
			process := r.start(workspace.Command{Args: []string{"sleep", "300"}})
			r.must(r.w.Close())
			if result, err := process.Wait(r.ctx); r.ctx.Err() != nil || err == nil && result.ExitCode == 0 {
				r.Errorf("got %+v, %v", result, err)
			}
		},
	}
}
