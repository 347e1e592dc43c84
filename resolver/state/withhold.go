package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// WithheldPath is where a run's folder lies once it must not be published.
func WithheldPath(id string) string { return filepath.Join("withheld", id) }

// Withhold moves a run's log and patch out of runs/, which workflows upload.
// An open log goes on being written in its new place.
func (f Folder) Withhold(id string) error {
	from, to := filepath.Join(f.Path(), RunPath(id)), filepath.Join(f.Path(), WithheldPath(id))
	err := os.MkdirAll(filepath.Dir(to), 0o700)
	if err == nil {
		err = os.Rename(from, to)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(err, os.RemoveAll(from)) // better lost than published
}
