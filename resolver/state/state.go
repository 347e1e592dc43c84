// Package state lays out the state folder: what runs leave behind in runs/ID,
// and what they need only while they last in work/.
package state

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Folder is a state folder. The empty Folder is the user's own.
type Folder string

// Path returns the folder's absolute path.
func (f Folder) Path() string {
	path := string(f)
	home, err := os.UserHomeDir()
	if err != nil {
		home = filepath.Join(os.TempDir(), fmt.Sprint("resolver-", os.Getuid()))
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(home, rest)
	} else if base := os.Getenv("XDG_STATE_HOME"); path == "" && filepath.IsAbs(base) {
		path = filepath.Join(base, "resolver")
	} else if path == "" {
		path = filepath.Join(home, ".local", "state", "resolver")
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// NewRunID returns an id that sorts by time.
func NewRunID() string {
	return time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
}

// RunPath is a run's folder within a state folder.
func RunPath(id string) string { return filepath.Join("runs", id) }

// LogPath is where a run's event log is kept.
func (f Folder) LogPath(id string) string {
	return filepath.Join(f.Path(), RunPath(id), "events.jsonl")
}

// PatchPath is where a run's change is kept, as `git apply` takes it.
func (f Folder) PatchPath(id string) string {
	return filepath.Join(f.Path(), RunPath(id), "change.patch")
}

// SavePatch keeps a run's change, or forgets it if it is nil.
func (f Folder) SavePatch(id string, patch io.Reader) error {
	path := f.PatchPath(id)
	if patch == nil {
		return os.RemoveAll(path)
	}
	return WriteFile(path, patch)
}

// WriteFile writes a file that only the user may read, whole or not at all.
func WriteFile(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft := path + ".new"
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// Runs returns the ids of the runs that have a log, with the one that was last written to first.
func (f Folder) Runs() []string {
	entries, _ := os.ReadDir(filepath.Join(f.Path(), "runs")) // without the folder, there are none
	var ids []string
	written := map[string]time.Time{}
	for _, entry := range slices.Backward(entries) {
		id := entry.Name()
		if info, err := os.Stat(f.LogPath(id)); err == nil {
			ids, written[id] = append(ids, id), info.ModTime()
		}
	}
	slices.SortStableFunc(ids, func(a, b string) int { return written[b].Compare(written[a]) })
	return ids
}

// Find returns the id of the run that name stands for: an id, the start or the
// end of one, or "last".
func (f Folder) Find(name string) (string, error) {
	ids := slices.DeleteFunc(f.Runs(), func(id string) bool {
		return name != "last" && !strings.HasPrefix(id, name) && !strings.HasSuffix(id, name)
	})
	switch {
	case len(ids) == 0:
		return "", fmt.Errorf("there is no run %q in %s: give a run's id, or last", name, filepath.Join(f.Path(), "runs"))
	case len(ids) > 1 && name != "last":
		return "", fmt.Errorf("%q matches %d runs: give more of the id", name, len(ids))
	}
	return ids[0], nil
}
