package webhook

import (
	"context"
	"io"
	"path/filepath"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver"
	attempts "github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/git"
)

const patchTime = 5 * time.Minute

// saveCheckpointAsPatch keeps the paid work of a resumed run that ended before it
// had its files back, as when its issue was closed meanwhile.
func (s *Server) saveCheckpointAsPatch(a *attempt) (saved bool) {
	ctx, cancel := context.WithTimeout(a.held, patchTime)
	defer cancel()
	patch, err := s.checkpointAsPatch(ctx, a)
	if patch != nil {
		defer patch.Close()
		err = s.folder.SavePatch(a.Run, patch)
	}
	if err != nil {
		a.log.Warn("the run's change could not be saved", "error", err)
	}
	return patch != nil && err == nil
}

func (s *Server) checkpointAsPatch(ctx context.Context, a *attempt) (io.ReadCloser, error) {
	events, _, err := a.readLog()
	if err != nil {
		return nil, err
	}
	saved, err := attempts.SavedWork(ctx, a, event.NewLog(nil, events))
	if saved == nil {
		return nil, err
	}
	client, err := s.clientFor(ctx, a.Trigger)
	if err != nil {
		return nil, err
	}
	scratch, err := s.folder.NewScratch()
	if err != nil {
		return nil, err
	}
	defer scratch.Close()
	repo, err := git.Open(ctx, git.Options{
		Dir: filepath.Join(scratch.Path, "git"), URL: client.GitURL(), Token: client.Token,
		Mirrors: resolver.MirrorsDir(s.Pipeline.CacheDir),
	})
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	change, err := repo.Restore(ctx, saved)
	if err != nil || change.Empty() {
		return nil, err
	}
	return repo.PatchFile(ctx, change)
}
