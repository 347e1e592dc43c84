package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const startTimeout = 5 * time.Minute

// box is a sandbox as its users see it.
type box struct {
	workspace.Workspace
	watchdog *watchdog // nil for None
	overlaid bool
	written  string // the upper folder of the project's overlay, if there is one
	cleanups []func() error
	closing  sync.Once
	closed   error
}

// onClose adds work for Close, which does the last added first.
func (b *box) onClose(cleanup func() error) { b.cleanups = append(b.cleanups, cleanup) }

func (b *box) Close() error {
	b.closing.Do(func() {
		for _, cleanup := range slices.Backward(b.cleanups) {
			b.closed = errors.Join(b.closed, cleanup())
		}
	})
	return b.closed
}

// Run tells the caller when a limit is why a command or the sandbox ended.
func (b *box) Run(ctx context.Context, command workspace.Command) (workspace.Result, error) {
	result, err := b.Workspace.Run(ctx, command)
	if b.watchdog == nil {
		return result, err
	}
	if reason := b.watchdog.endReason(); err != nil && reason != nil {
		return result, fmt.Errorf("%w: %w", reason, err)
	}
	result.Output = append(result.Output, b.watchdog.takeNotes()...)
	if b.overlaid && command.Shell != "" && bytes.Contains(result.Output, []byte("Invalid cross-device link")) {
		result.Output = append(result.Output, renameAdvice...)
	}
	return result, err
}

// renameAdvice is for a limit of overlays that the kernel lifts only outside user namespaces.
const renameAdvice = "\n[here only mv can rename a folder that was there at the start: use mv, then git add -A]\n"

// StartError is the failure of Config.Start.
type StartError struct {
	Result workspace.Result
}

func (e *StartError) Error() string {
	output := strings.TrimSpace(string(e.Result.Output))
	if e.Result.TimedOut {
		return fmt.Sprintf("the start command did not return in %s; it must leave its services in the background:\n%s",
			startTimeout, output)
	}
	return fmt.Sprintf("the start command failed with exit status %d:\n%s", e.Result.ExitCode, output)
}

func startServices(ctx context.Context, ws workspace.Workspace, script string) error {
	if script == "" {
		return nil
	}
	command := workspace.Command{Args: []string{"bash", "-e", "-c", script}, Timeout: startTimeout, MaxOutput: 8 << 10}
	result, err := ws.Run(ctx, command)
	if err != nil {
		return fmt.Errorf("running the start command: %w", err)
	}
	if result.ExitCode != 0 || result.TimedOut {
		return &StartError{result}
	}
	return nil
}
