package webhook

import (
	"context"
	"path/filepath"
	"time"

	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/github"
)

const rescueTime = 5 * time.Minute

// rescue makes a patch of the checkpoint of a resumed run that ended before it
// had its files back, as when its issue was closed meanwhile. That work is paid for.
func (s *Server) rescue(a *attempt) error {
	if !a.restoringFiles.Load() || a.Setbacks > maxSetbacks { // the rescue may be what kills
		return nil
	}
	ctx, cancel := context.WithTimeout(a.held, rescueTime)
	defer cancel()
	saved, err := a.Load(ctx)
	if saved == nil {
		return err
	}
	client, err := s.clientFor(ctx, a.Trigger)
	if err != nil {
		return err
	}
	patch, err := s.patchOf(ctx, client, saved)
	if len(patch) == 0 {
		return err
	}
	return s.folder.SavePatch(a.Run, patch)
}

func (s *Server) patchOf(ctx context.Context, client *github.Client, saved []byte) ([]byte, error) {
	scratch, err := s.folder.NewScratch()
	if err != nil {
		return nil, err
	}
	defer scratch.Close()
	git, err := checkout.Open(ctx, checkout.Options{
		Dir: filepath.Join(scratch.Path, "git"), URL: client.GitURL(), Token: client.Token, Mirrors: resolver.MirrorsDir(s.Pipeline.CacheDir),
	})
	if err != nil {
		return nil, err
	}
	defer git.Close()
	change, err := git.Restore(ctx, saved)
	if err != nil || change.Empty() {
		return nil, err
	}
	return git.PatchFile(ctx, change)
}
