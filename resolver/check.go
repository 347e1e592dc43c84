package resolver

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/state"
)

// Check finds the mistakes in the operator's settings, without the network.
func (p *Pipeline) Check(ctx context.Context) error {
	if err := p.check(ctx); err != nil {
		return &SettingError{err}
	}
	return nil
}

func (p *Pipeline) check(ctx context.Context) error {
	settings := config.Merge(p.Settings)
	if _, err := security.NewStrict(settings.Rules()); err != nil {
		return err
	}
	if err := settings.BindSecrets(p.newSecrets()); err != nil {
		return err
	}
	scratch, err := state.Folder(settings.StateDir).NewScratch()
	if err != nil {
		return err
	}
	// Which kind can start depends on the repository's image, so only the rest is tried.
	box := settings.SandboxFor(filepath.Join(scratch.Path, "repo"), p.Settings)
	box.Kind, box.Image, box.ScratchDir = sandbox.None, "", scratch.Path
	site, err := sandbox.NewSite(ctx, box)
	if err == nil {
		err = site.Close()
	}
	return errors.Join(err, scratch.Remove())
}
