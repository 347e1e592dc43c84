package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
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
	lock *os.File
}

func newScratch(parent string) (scratch, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return scratch{}, fmt.Errorf("making the sandbox's scratch folder: %w", err)
	}
	path, err := os.MkdirTemp(resolve(parent), scratchPrefix)
	if err != nil {
		return scratch{}, fmt.Errorf("making the sandbox's scratch folder: %w", err)
	}
	s := scratch{path: path}
	if s.lock, err = lockFolder(path, syscall.LOCK_SH); err == nil {
		err = os.WriteFile(s.join(claimedFile), nil, 0o644)
	}
	if err != nil {
		return scratch{}, errors.Join(err, s.remove())
	}
	return s, nil
}

func (s scratch) join(name string) string { return filepath.Join(s.path, name) }

func (s scratch) remove() error {
	defer unlock(s.lock)
	return RemoveAll(s.path)
}

// lockFolder takes a lock that ends with the file or with the process.
func lockFolder(path string, how int) (*os.File, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), how); err != nil {
		return nil, errors.Join(fmt.Errorf("locking %s: %w", path, err), folder.Close())
	}
	return folder, nil
}

// unlock closes a lock. Closing alone would leave it with any child that is
// between fork and exec just now.
func unlock(lock *os.File) {
	_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_UN) // harmless on nil
	lock.Close()
}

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
		if lock, busy := lockFolder(path, syscall.LOCK_EX|syscall.LOCK_NB); busy == nil {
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
