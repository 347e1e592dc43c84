package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const (
	// maxFingerprinted keeps a fingerprint cheaper than asking git what has changed.
	maxFingerprinted = 10_000
	// clockTick is more than the step of the clock that stamps files.
	clockTick = 20 * time.Millisecond
)

// Fingerprint returns a text that stays the same only while nothing in a layer's checkout changes.
// It looks at what the layer has written, so the checkout's size does not matter. It is empty where it
// cannot tell: without an overlay, past 10,000 written files, and just after a write.
// Like git, it can miss a write through a memory mapping.
func Fingerprint(layer workspace.Workspace) string {
	b, ok := layer.(*box)
	if !ok || b.written == "" {
		return ""
	}
	sum, count, now := sha256.New(), 0, time.Now()
	err := filepath.WalkDir(b.written, func(path string, _ fs.DirEntry, unreadable error) error {
		found, err := stampOf(path)
		if count++; count > maxFingerprinted || !settled(time.Unix(0, found.Changed), now) {
			return errors.ErrUnsupported
		}
		fmt.Fprintf(sum, "%s\x00%v", path, found)
		return errors.Join(unreadable, err)
	})
	if err != nil {
		return ""
	}
	return string(sum.Sum(nil))
}

// settled reports whether another write would give a file another time.
func settled(changed, now time.Time) bool {
	if changed.Nanosecond() == 0 { // the file system may count whole seconds
		changed = changed.Add(time.Second)
	}
	return now.Sub(changed) > clockTick
}
