package webhook

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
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

// collectFiles opens the patch that the pipeline left in the state folder. If
// no branch has the change, it stays there with the log, as the summary says.
func (s *Server) collectFiles(id string, outcome record.Outcome, events []event.Event) (io.ReadSeekCloser, error) {
	var patch io.ReadSeekCloser
	if file, err := os.Open(s.folder.PatchPath(id)); err == nil {
		patch = file
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	log := s.folder.LogPath(id)
	switch {
	case outcome.Withheld: // the site does not give this log out
		withheld := filepath.Join(s.folder.Path(), state.WithheldPath(id), filepath.Base(log))
		return patch, errors.Join(os.RemoveAll(filepath.Dir(log)), saveLog(withheld, events))
	case patch == nil || outcome.Branch != "":
		return patch, os.RemoveAll(filepath.Dir(log))
	}
	return patch, saveLog(log, events)
}

func saveLog(path string, events []event.Event) error {
	var log bytes.Buffer
	if err := site.WriteLog(&log, events); err != nil {
		return err
	}
	return state.WriteFile(path, &log)
}

// pruneDisk gives the mirrors and the dependencies half of the cache each.
func (s *Server) pruneDisk(ctx context.Context) error {
	cache := s.Pipeline.CacheDir
	if err := os.MkdirAll(resolver.MirrorsDir(cache), 0o700); err != nil {
		return err
	}
	return errors.Join(
		git.PruneMirrors(ctx, resolver.MirrorsDir(cache), s.CacheBytes/2),
		sandbox.PruneCaches(resolver.HomesDir(cache), "*/*", s.CacheBytes/2, sandbox.EmptyCache),
		s.pruneRunFolders(),
	)
}

// pruneRunFolders leaves alone the runs of other commands in the same state folder.
func (s *Server) pruneRunFolders() (failure error) {
	for _, pattern := range []string{state.RunPath(store.RunPrefix + "*"), state.WithheldPath(store.RunPrefix + "*")} {
		names, _ := fs.Glob(os.DirFS(s.folder.Path()), pattern) // only a bad pattern fails
		for _, name := range names {
			path := filepath.Join(s.folder.Path(), name)
			info, err := os.Stat(path)
			if err == nil && time.Since(info.ModTime()) > s.KeepLogs+s.TimeoutCeiling {
				failure = errors.Join(failure, os.RemoveAll(path))
			}
		}
	}
	return failure
}
