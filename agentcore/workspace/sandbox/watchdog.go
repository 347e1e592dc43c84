package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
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
	cancel  context.CancelFunc

	mu     sync.Mutex
	notes  []string
	reason error
}

func watch(process running, limits Limits, started time.Time, folders []string) *watchdog {
	ctx, cancel := context.WithCancel(context.Background())
	w := &watchdog{process: process, limits: limits, cancel: cancel}
	lifetime := time.AfterFunc(limits.Time, func() { w.end(fmt.Errorf("the sandbox reached its time limit of %s", limits.Time)) })
	context.AfterFunc(ctx, func() { lifetime.Stop() })
	// The disk has a loop of its own, as measuring it can take seconds.
	disk := &diskWatch{watchdog: w, folders: folders, started: started, free: freeSpace(folders), measured: started, allowed: limits.Disk}
	go w.repeat(ctx, disk.look)
	if process.proc != "" {
		go w.repeat(ctx, (&processWatch{watchdog: w}).look)
	}
	return w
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
		if strikes++; broken == nil {
			strikes = 0
		} else if strikes >= patience {
			w.end(broken)
		}
	}
}

func (w *watchdog) stop() error {
	w.cancel()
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

// diskWatch measures a sandbox's files only when the disk has lost enough free
// space for the limit to be in question, and otherwise now and then.
type diskWatch struct {
	*watchdog
	folders  []string
	started  time.Time
	measured time.Time
	free     []int64 // by folder, at the last look
	estimate int64   // the last measurement, plus the space lost since
	allowed  int64   // above the limit after a kill, so that a command can clean up
}

func (d *diskWatch) look() error {
	free := freeSpace(d.folders)
	var lost int64
	for i := range free {
		lost = max(lost, d.free[i]-free[i])
	}
	d.free = free
	if d.estimate += lost; d.estimate <= d.allowed && time.Since(d.measured) < time.Minute {
		return nil
	}
	used, complete := writtenSince(d.started, d.folders...)
	used += unlinkedFiles(d.process.proc).disk
	if !complete { // what a sandbox hides from the count is taken to be its own
		used = max(used, d.estimate)
	}
	d.estimate, d.measured = used, time.Now()
	if used <= d.limits.Disk {
		d.allowed = d.limits.Disk
	}
	if used <= d.allowed {
		return nil
	}
	broken := fmt.Errorf("the sandbox went over its disk limit of %d MiB", d.limits.Disk>>20)
	if d.allowed > d.limits.Disk && used > 2*d.limits.Disk+lastChance {
		d.end(broken)
		return broken
	}
	d.allowed = used + used/64
	return d.killAll(broken)
}

// lastChance is about what a fast disk takes in between two looks.
const lastChance = 512 << 20

func freeSpace(folders []string) []int64 {
	free := make([]int64, len(folders))
	for i, folder := range folders {
		var disk unix.Statfs_t
		if unix.Statfs(folder, &disk) == nil {
			free[i] = int64(disk.Bavail * uint64(disk.Bsize))
		}
	}
	return free
}

// writtenSince adds up the files changed since a time, each as at least one
// block. It is incomplete if a changed folder could not be read.
func writtenSince(since time.Time, folders ...string) (size int64, complete bool) {
	complete = true
	since = since.Add(-20 * time.Millisecond) // files are stamped by a coarser clock
	linked := map[uint64]bool{}
	for _, folder := range folders {
		_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, unreadable error) error {
			var info unix.Stat_t
			err := unix.Lstat(path, &info)
			switch {
			case errors.Is(err, fs.ErrNotExist), err == nil && time.Unix(info.Ctim.Unix()).Before(since):
			case err != nil || unreadable != nil:
				complete = false
			case !linked[info.Ino]:
				size += max(info.Blocks*512, 4096)
				if info.Nlink > 1 && info.Mode&unix.S_IFMT == unix.S_IFREG {
					linked[info.Ino] = true
				}
			}
			return nil
		})
	}
	return size, complete
}
