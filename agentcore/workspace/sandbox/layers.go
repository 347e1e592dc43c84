package sandbox

import (
	"context"
	"errors"
	"fmt"

	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox/internal/executor"
)

// pair is a checkout and a HOME on the host.
type pair struct{ project, home string }

func overlay(upper, target, work string, lower ...string) executor.Mount {
	return executor.Mount{
		Kind: executor.Overlay, Source: upper, Target: target, Writable: true, Work: work, Lower: lower,
	}
}

// homeLayers is the whole of a frozen HOME, topmost first.
func (s *Site) homeLayers(home string) []string {
	if s.cache.path == "" {
		return []string{home}
	}
	return []string{home, s.cache.join(savedHome)}
}

// launchOverlays remembers if overlays do not work here.
func (s *Site) launchOverlays(ctx context.Context, b *box, v view) error {
	for _, mount := range []executor.Mount{v.project, v.home} {
		if mount.Kind != executor.Overlay {
			continue
		}
		if err := makeFolders(mount.Source, mount.Work); err != nil {
			return err
		}
	}
	err := s.launch(ctx, b, v)
	if errors.Is(err, executor.ErrOverlay) {
		s.noOverlay.Store(true)
	}
	return err
}

func copyLayer(ctx context.Context, below stack, layer pair) error {
	err := flatten(ctx, layer.project, below.project, copyFile)
	if err == nil {
		err = flatten(ctx, layer.home, below.home, copyFile)
	}
	if err != nil {
		return fmt.Errorf("copying the checkout and HOME for a layer: %w", err)
	}
	return nil
}
