package workspacetest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

func runChecks() map[string]func(rig) {
	return map[string]func(rig){
		"a program gets its folder, variables and input": func(r rig) {
			r.expect("mkdir sub", "")
			result := r.run(workspace.Command{
				Args: bash(`cat; echo "$A" >&2; pwd; exit 3`),
				Dir:  "sub", Env: []string{"A=b c"}, Stdin: []byte("in\n"),
			})
			want := "in\nb c\n" + r.w.Root() + "/sub\n"
			if string(result.Output) != want || result.ExitCode != 3 || result.TimedOut {
				r.Errorf("got %q, exit code %d", result.Output, result.ExitCode)
			}
		},
		"input need not be read": func(r rig) {
			result := r.run(workspace.Command{Args: []string{"true"}, Stdin: make([]byte, 1<<20)})
			if result.ExitCode != 0 {
				r.Errorf("got %+v", result)
			}
		},
		"a missing program is an error": func(r rig) {
			_, err := r.w.Run(r.ctx, workspace.Command{Args: []string{"no-such-program"}})
			if !errors.Is(err, fs.ErrNotExist) {
				r.Errorf("got %v", err)
			}
		},
		"a signal is an exit code": func(r rig) {
			if result := r.run(workspace.Command{Args: bash("kill -9 $$")}); result.ExitCode != 137 {
				r.Errorf("got exit code %d", result.ExitCode)
			}
		},
		"large output is bounded and saved": checkLargeOutput,
		"a timeout kills the children too":  checkTimeout,
		"a cancel kills the children too":   checkCancel,
		"commands run side by side": func(r rig) {
			r.expect("mkfifo meet", "")
			var group sync.WaitGroup
			for _, script := range []string{"echo hello >meet", "grep -q hello meet"} {
				group.Go(func() {
					result, err := r.w.Run(r.ctx, workspace.Command{Args: bash(script)})
					if err != nil || result.ExitCode != 0 {
						r.Errorf("%s: exit code %d, %v", script, result.ExitCode, err)
					}
				})
			}
			group.Wait()
		},
		"a closed workspace runs nothing": func(r rig) {
			r.must(r.w.Close())
			if _, err := r.w.Run(r.ctx, session("true")); err == nil {
				r.Error("it ran")
			}
		},
		"dialling no port fails": func(r rig) {
			if _, err := r.w.Dial(r.ctx, 0); err == nil || r.ctx.Err() != nil {
				r.Errorf("got %v", err)
			}
		},
	}
}

func checkLargeOutput(r rig) {
	var lines strings.Builder
	for i := range 100_000 {
		fmt.Fprintln(&lines, i)
	}
	whole := lines.String()
	r.must(r.w.WriteFile(r.ctx, "lines", []byte(whole)))
	result := r.run(workspace.Command{Args: []string{"cat", "lines"}, MaxOutput: 1000})
	if len(result.Output) != 1000 || result.Cut == 0 ||
		string(result.Output) != whole[:result.Cut]+whole[result.Cut+int(result.Omitted):] {
		r.Errorf("kept %d bytes, and left out %d at %d", len(result.Output), result.Omitted, result.Cut)
	}
	if strings.HasPrefix(result.OutputPath, r.w.Root()+"/") || r.read(result.OutputPath) != whole {
		r.Errorf("%s is in the root, or is not the whole output", result.OutputPath)
	}
}

// family starts a child in a process group of its own, and prints its id.
const family = `set -m; sleep 300 & echo $!; echo $! >child.tmp; mv child.tmp child; wait`

func checkTimeout(r rig) {
	command := session(family)
	// A busy machine may need longer to get as far as the child.
	for command.Timeout = 200 * time.Millisecond; ; command.Timeout *= 2 {
		result := r.run(command)
		if !result.TimedOut || result.ExitCode == 0 {
			r.Fatalf("got %+v", result)
		}
		if len(result.Output) > 0 {
			r.expectEnded(string(result.Output))
			return
		}
	}
}

func checkCancel(r rig) {
	ctx, cancel := context.WithCancel(r.ctx)
	go func() {
		defer cancel()
		_, _ = r.w.Run(ctx, workspace.Command{Args: bash("until test -e child; do sleep 0.02; done")})
	}()
	if _, err := r.w.Run(ctx, session(family)); !errors.Is(err, context.Canceled) {
		r.Fatalf("got %v", err)
	}
	r.expectEnded(r.read("child"))
}
