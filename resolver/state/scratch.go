package state

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
)

const scratchPrefix = "resolver-"

// Scratch is a folder that lasts as long as one run. It is locked, so that the
// folder of a process that was killed can be told from one in use.
type Scratch struct {
	Path string
	lock *flock.Flock
}

// NewScratch makes a scratch folder.
func (f Folder) NewScratch() (*Scratch, error) {
	work := filepath.Join(f.Path(), "work")
	if err := os.MkdirAll(work, 0o700); err != nil {
		return nil, fmt.Errorf("state-dir: %w: name a folder that can be written", err)
	}
	path, err := os.MkdirTemp(work, scratchPrefix)
	if err != nil {
		return nil, fmt.Errorf("state-dir: %w: name a folder that can be written", err)
	}
	return claim(path)
}

func claim(path string) (*Scratch, error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, fmt.Errorf("%s is in use", path)
	}
	return &Scratch{path, lock}, nil
}

// Close removes the folder, and any beside it that a killed process left.
func (s *Scratch) Close() error {
	err := s.Remove()
	work := filepath.Dir(s.Path)
	entries, _ := os.ReadDir(work) // what cannot be listed cannot be removed either
	for _, entry := range entries {
		// A new folder may be about to be locked.
		if info, err := entry.Info(); err != nil || !isScratch(entry.Name()) || time.Since(info.ModTime()) < 10*time.Second {
			continue
		}
		if abandoned, failure := claim(filepath.Join(work, entry.Name())); failure == nil {
			err = errors.Join(err, abandoned.Remove())
		}
	}
	return err
}

// isScratch tells the names that NewScratch gives from those of a user's own files.
func isScratch(name string) bool {
	return name != scratchPrefix && strings.TrimRight(name, "0123456789") == scratchPrefix
}

// Remove removes only this folder.
func (s *Scratch) Remove() error {
	return errors.Join(sandbox.Sweep(s.Path), sandbox.RemoveAll(s.Path), s.lock.Close())
}
