package webhook

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/state"
	"github.com/issueresolver/issue-resolver/webhook/site"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

// collectFiles returns the patch that the pipeline left in the state folder. If
// no branch has the change, it stays there with the log, as the summary says.
func (s *Server) collectFiles(id string, outcome record.Outcome, events []event.Event) (patch []byte, err error) {
	patch, err = os.ReadFile(s.folder.PatchPath(id))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if patch == nil || outcome.Branch != "" {
		return patch, os.RemoveAll(filepath.Dir(s.folder.PatchPath(id)))
	}
	file, err := os.OpenFile(s.folder.LogPath(id), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return patch, err
	}
	return patch, errors.Join(site.WriteLog(file, events), file.Close())
}

// pruneDisk gives the mirrors and the dependencies half of the cache each.
func (s *Server) pruneDisk(ctx context.Context) error {
	cache := s.Pipeline.CacheDir
	if err := os.MkdirAll(resolver.MirrorsDir(cache), 0o700); err != nil {
		return err
	}
	return errors.Join(
		git.PruneMirrors(ctx, resolver.MirrorsDir(cache), s.CacheBytes/2),
		pruneHomes(resolver.HomesDir(cache), s.CacheBytes/2),
		s.pruneRunFolders(),
	)
}

type folder struct {
	path    string
	changed time.Time
}

// newestFirst lists what matches a pattern within dir.
func newestFirst(dir, pattern string) []folder {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // only a bad pattern fails
	var folders []folder
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil {
			folders = append(folders, folder{filepath.Join(dir, name), info.ModTime()})
		}
	}
	slices.SortFunc(folders, func(a, b folder) int { return b.changed.Compare(a.changed) })
	return folders
}

// pruneHomes empties the dependency caches that were saved longest ago. What a
// run is reading is locked, and goes at a later turn.
func pruneHomes(dir string, maxBytes int64) (err error) {
	for _, home := range newestFirst(dir, "*/*") {
		if size := sandbox.CacheSize(home.path); size <= maxBytes {
			maxBytes -= size
		} else {
			err = errors.Join(err, sandbox.EmptyCache(home.path))
		}
	}
	return err
}

// pruneRunFolders leaves alone the runs of other commands in the same state folder.
func (s *Server) pruneRunFolders() (err error) {
	for _, run := range newestFirst(s.folder.Path(), state.RunPath(store.RunPrefix+"*")) {
		if time.Since(run.changed) > s.KeepLogs+s.TimeoutCeiling {
			err = errors.Join(err, os.RemoveAll(run.path))
		}
	}
	return err
}
