package state_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/state"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A home folder given as state-dir may well have a work/ of its own.
func TestOnlyWhatAKilledRunLeftIsSwept(t *testing.T) {
	folder := state.Folder(t.TempDir())
	running, err := folder.NewScratch()
	check(t, err)
	defer func() { check(t, running.Remove()) }()
	work := filepath.Dir(running.Path)
	kept := []string{filepath.Base(running.Path), "2026", "resolver-notes", "thesis"}
	for _, name := range append(kept, kept[0]+"0") {
		path, long := filepath.Join(work, name), time.Unix(1e9, 0)
		check(t, os.MkdirAll(path, 0o700))
		check(t, os.Chtimes(path, long, long))
	}

	ending, err := folder.NewScratch()
	check(t, err)
	check(t, ending.Close())

	entries, err := os.ReadDir(work)
	check(t, err)
	var left []string
	for _, entry := range entries {
		left = append(left, entry.Name())
	}
	if slices.Sort(kept); !slices.Equal(left, kept) {
		t.Errorf("left %q, want %q", left, kept)
	}
}
