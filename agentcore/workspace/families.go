package workspace

import (
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// sweepInterval is how soon a family that has died out is forgotten, which
// must be before the system gives its number to another process.
const sweepInterval = time.Second

// families tracks the programs that a workspace started, with their
// descendants. Each leads a Unix session: that takes the user's terminal out
// of its reach, and still covers children, such as those of timeout(1), that
// make process groups of their own.
type families struct {
	mu       sync.Mutex
	living   map[int]*family // by session id
	sweeping bool
	closed   bool
}

type family struct{ id int }

func (f *families) start(cmd *exec.Cmd) (*family, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil, ErrClosed
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	if f.living == nil {
		f.living = map[int]*family{}
	}
	started := &family{id: cmd.Process.Pid}
	f.living[started.id] = started
	f.scheduleSweep()
	return started, nil
}

func (f *families) scheduleSweep() {
	if !f.sweeping && len(f.living) > 0 {
		f.sweeping = true
		time.AfterFunc(sweepInterval, f.sweep)
	}
}

func (f *families) sweep() {
	f.mu.Lock()
	defer f.mu.Unlock()
	// Listing every process is slow, so it is done only for a family whose leader's group is gone.
	members := sync.OnceValue(func() map[int][]int { return membersOf(f.living) })
	for id := range f.living {
		if syscall.Kill(-id, 0) != nil && len(members()[id]) == 0 {
			delete(f.living, id)
		}
	}
	f.sweeping = false
	f.scheduleSweep()
}

func (f *families) kill(one *family) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.living[one.id] == one {
		killAll(map[int]*family{one.id: one})
	}
}

func (f *families) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	killAll(f.living)
	f.living, f.closed = nil, true
}

func killAll(sessions map[int]*family) {
	if len(sessions) == 0 {
		return
	}
	for id := range sessions {
		_ = syscall.Kill(-id, syscall.SIGKILL)
	}
	for _, pids := range membersOf(sessions) {
		for _, pid := range pids {
			// By group, which catches a child forked since the list was made.
			if group, err := syscall.Getpgid(pid); err == nil && group > 1 {
				_ = syscall.Kill(-group, syscall.SIGKILL)
			}
		}
	}
}

func membersOf(sessions map[int]*family) map[int][]int {
	members := map[int][]int{}
	for _, pid := range allProcesses() {
		if id, err := unix.Getsid(pid); err == nil && sessions[id] != nil {
			members[id] = append(members[id], pid)
		}
	}
	return members
}
