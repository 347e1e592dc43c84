package webhook

import (
	"context"
	"errors"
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

// collectFiles returns the patch that the pipeline left in the state folder. If
// no branch has the change, it stays there with the log, as the summary says.
func (s *Server) collectFiles(id string, outcome record.Outcome, events []event.Event) (patch []byte, err error) {
	patch, err = os.ReadFile(s.folder.PatchPath(id))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if patch == nil || outcome.Branch != "" || outcome.Withheld {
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
