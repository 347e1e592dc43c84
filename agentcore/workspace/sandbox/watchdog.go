package sandbox

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const (
	watchInterval = 100 * time.Millisecond
	// patience is how many looks in a row may find a limit broken, although
	// programs were killed each time, before the whole sandbox is ended.
	patience = 50
)

// watchdog enforces Limits from the bot's process, where nothing inside can
// signal or starve it. It needs neither cgroups nor privileges.
type watchdog struct {
	process running
	limits  Limits
	budget  *memoryBudget
	cancel  context.CancelFunc
	loops   sync.WaitGroup
	// overBudget is what the last look at memory found.
	overBudget bool

	mu     sync.Mutex
	notes  []string
	reason error
}

func watch(process running, inside workspace.Workspace, config Config, started time.Time, v view) *watchdog {
	ctx, cancel := context.WithCancel(context.Background())
	w := &watchdog{process: process, limits: config.Limits, budget: config.budget, cancel: cancel}
	w.loops.Go(func() { w.limitTime(ctx) })
	// The disk has a loop of its own, as measuring it can take seconds.
	disk := newDiskWatch(w, v, started)
	w.loops.Go(func() { w.repeat(ctx, disk.look) })
	lookAtMemory := (&containerWatch{watchdog: w}).look
	if process.proc != "" {
		lookAtMemory = (&processWatch{watchdog: w, inside: inside}).look
	}
	w.loops.Go(func() {
		defer w.budget.leave(w)
		w.repeat(ctx, lookAtMemory)
	})
	if v.git != nil {
		w.loops.Go(func() { w.watchGit(ctx, v.git) })
	}
	return w
}

func (w *watchdog) limitTime(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(w.limits.Time):
		w.end(fmt.Errorf("the sandbox reached its time limit of %s", w.limits.Time))
	}
}

func (w *watchdog) watchGit(ctx context.Context, git *gitGuard) {
	w.repeat(ctx, func() error {
		if err := git.checkIntact(); err != nil {
			w.end(err)
		}
		return nil
	})
}

// repeat calls look, which returns the limit that it found broken.
func (w *watchdog) repeat(ctx context.Context, look func() error) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for strikes := 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		broken := look()
		ticker.Reset(watchInterval) // after a slow look too, what it killed gets time to end
		strikes++
		if broken == nil {
			strikes = 0
		} else if strikes >= patience {
			w.end(broken)
		}
	}
}

func (w *watchdog) stop() error {
	w.cancel()
	w.loops.Wait()
	return nil
}

func (w *watchdog) end(reason error) {
	w.mu.Lock()
	w.reason = reason
	w.mu.Unlock()
	w.cancel()
	_ = w.process.stop() // Close reports its error
}

// kill leaves a note for the command's output, and then acts.
func (w *watchdog) kill(broken error, victim string, act func()) error {
	note := fmt.Sprintf("\n[%v, so %s was killed]\n", broken, victim)
	w.mu.Lock()
	if !slices.Contains(w.notes, note) {
		w.notes = append(w.notes, note)
	}
	w.mu.Unlock()
	act()
	return broken
}

func (w *watchdog) killAll(broken error) error {
	return w.kill(broken, "every program in it", w.process.killPrograms)
}

func (w *watchdog) takeNotes() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	notes := strings.Join(w.notes, "")
	w.notes = nil
	return notes
}

func (w *watchdog) endReason() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.reason
}
