// Package workspacetest is the conformance suite that every kind of workspace passes.
package workspacetest

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// patience bounds waits that end at once unless the workspace is at fault.
const patience = time.Minute

// Run checks the contract of workspace.Workspace in parallel subtests.
// newWorkspace returns a new workspace with an empty, writable root, which the
// suite closes. The workspace needs bash and the POSIX utilities.
//
// Dial is only checked to fail on a closed port, since no program that listens
// is sure to be installed: check a connection in the kind's own tests.
func Run(t *testing.T, newWorkspace func(t *testing.T) workspace.Workspace) {
	for _, group := range []map[string]func(rig){fileChecks(), runChecks(), shellChecks(), processChecks()} {
		for name, check := range group {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				w := newWorkspace(t)
				t.Cleanup(func() { w.Close() })
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				check(rig{t, ctx, w})
			})
		}
	}
}

type rig struct {
	*testing.T
	ctx context.Context
	w   workspace.Workspace
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) run(command workspace.Command) workspace.Result {
	r.Helper()
	result, err := r.w.Run(r.ctx, command)
	r.must(err)
	return result
}

func session(script string) workspace.Command {
	return workspace.Command{Shell: "test", Args: []string{script}}
}

func bash(script string) []string { return []string{"bash", "-c", script} }

// expect runs script in the session, and checks that it succeeds with this output.
func (r rig) expect(script, want string) workspace.Result {
	r.Helper()
	result := r.run(session(script))
	if string(result.Output) != want || result.ExitCode != 0 {
		r.Fatalf("%.200s\nprinted %.500q with exit code %d, want %.500q", script, result.Output, result.ExitCode, want)
	}
	return result
}

func (r rig) read(path string) string {
	r.Helper()
	data, err := workspace.ReadFile(r.ctx, r.w, path, 64<<20)
	r.must(err)
	return string(data)
}

// expectEnded waits until the process whose id is printed in output is gone or a zombie.
func (r rig) expectEnded(output string) {
	r.Helper()
	r.expect(`pid=`+strings.TrimSpace(output)+`
		while kill -0 $pid 2>/dev/null; do
			case $(cat /proc/$pid/stat 2>/dev/null) in *') Z '*) break; esac
			sleep 0.02
		done; echo $pid`, strings.TrimSpace(output)+"\n")
}
