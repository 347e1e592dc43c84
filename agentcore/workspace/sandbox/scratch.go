package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

const (
	scratchPrefix = "sandbox-"
	// claimedFile is made once a scratch folder is locked, so that Sweep takes
	// neither a folder that is being made nor somebody else's of a like name.
	claimedFile = "sandbox-scratch"
)

// scratch is a private folder, locked for as long as its process uses it.
type scratch struct {
	path string
	lock *flock.Flock
}

func newScratch(parent string) (scratch, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return scratch{}, fmt.Errorf("making the sandbox's scratch folder: %w", err)
	}
	path, err := os.MkdirTemp(resolve(parent), scratchPrefix)
	if err != nil {
		return scratch{}, fmt.Errorf("making the sandbox's scratch folder: %w", err)
	}
	s := scratch{path, lockOn(path)}
	err = s.lock.RLock()
	if err == nil {
		err = os.WriteFile(s.join(claimedFile), nil, 0o644)
	}
	if err != nil {
		return scratch{}, errors.Join(err, s.remove())
	}
	return s, nil
}

func (s scratch) join(name string) string { return filepath.Join(s.path, name) }

func (s scratch) remove() error {
	defer s.lock.Close()
	return RemoveAll(s.path)
}

// lockOn returns a lock, not yet taken, on a file or folder that exists.
func lockOn(path string) *flock.Flock { return flock.New(path, flock.SetFlag(os.O_RDONLY)) }

// Sweep removes what killed processes left in a Config.ScratchDir. It is safe
// while other sandboxes are using that folder.
func Sweep(scratchDir string) error {
	return removeUnused(scratchDir, func(name string) bool {
		return strings.HasPrefix(name, scratchPrefix) && exists(scratchDir, name, claimedFile)
	})
}

// sweepMeanwhile starts a Sweep, which can take many seconds, and returns a function that waits for it.
func sweepMeanwhile(scratchDir string) (wait func() error) {
	var sweeping sync.WaitGroup
	sweeping.Go(func() { _ = Sweep(scratchDir) }) // what stays is tried again next time
	return func() error {
		sweeping.Wait()
		return nil
	}
}

// removeUnused removes the chosen folders in parent that nobody has locked.
func removeUnused(parent string, chosen func(name string) bool) error {
	entries, err := os.ReadDir(parent)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if !entry.IsDir() || !chosen(entry.Name()) {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		lock := lockOn(path)
		unused, _ := lock.TryLock() // another process may have removed it
		if unused {
			err = errors.Join(err, scratch{path, lock}.remove())
		}
	}
	return err
}

// RemoveAll removes a folder that a sandbox has written to. Unlike os.RemoveAll
// it also removes read-only folders, such as Go's module cache.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

func makeFolders(paths ...string) error {
	for _, path := range paths {
		if err := os.MkdirAll(path, 0o755); err != nil {
			return err
		}
	}
	return nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}
