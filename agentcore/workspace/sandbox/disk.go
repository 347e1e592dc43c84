package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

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
	killed   bool    // at the last look, so programs may have written on for a moment
}

func newDiskWatch(w *watchdog, v view, started time.Time) *diskWatch {
	d := &diskWatch{watchdog: w, started: started, measured: started, allowed: w.limits.Disk}
	for _, mount := range v.writable() {
		d.folders = append(d.folders, mount.Source)
	}
	d.free = freeSpace(d.folders)
	return d
}

func (d *diskWatch) look() error {
	free := freeSpace(d.folders)
	var lost int64
	for i := range free {
		lost = max(lost, d.free[i]-free[i])
	}
	d.free = free
	d.estimate += lost
	if d.estimate <= d.allowed && !d.killed && time.Since(d.measured) < time.Minute {
		return nil
	}
	used, complete := writtenSince(d.started, d.folders...)
	used += unlinkedFiles(d.process.proc).disk
	if !complete { // what a sandbox hides from the count is taken to be its own
		used = max(used, d.estimate)
	}
	d.estimate, d.measured = used, time.Now()
	switch {
	case used <= d.limits.Disk:
		d.allowed = d.limits.Disk
	case d.killed:
		d.allowed = used + used/64
	}
	d.killed = used > d.allowed
	if !d.killed {
		return nil
	}
	broken := fmt.Errorf("the sandbox went over its disk limit of %d MiB", d.limits.Disk>>20)
	if d.allowed > d.limits.Disk && used > 2*d.limits.Disk+lastChance {
		d.end(broken)
		return broken
	}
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
	since = since.Add(-clockTick)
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
