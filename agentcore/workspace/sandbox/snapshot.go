package sandbox

import (
	"context"
	"errors"
	"os"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// Snapshot is what a layer left, as the start of further layers.
type Snapshot struct {
	site *Site
	// below is the snapshot that its layer started from, if any.
	below   *Snapshot
	trusted bool
	kept    pair
	// whole says that kept is a copy, not an overlay's changes.
	whole bool
}

// Snapshot gives prepare a layer, and keeps its checkout and HOME as they are
// afterwards. Like any layer, it is not trusted and never reaches the cache.
func (s *Site) Snapshot(ctx context.Context, prepare func(workspace.Workspace) error) (*Snapshot, error) {
	return s.fill(ctx, &Snapshot{site: s}, prepare)
}

// TrustedSnapshot is Snapshot with the network of a trusted Base. It too never reaches the cache.
func (s *Site) TrustedSnapshot(ctx context.Context, prepare func(workspace.Workspace) error) (*Snapshot, error) {
	return s.fill(ctx, &Snapshot{site: s, trusted: true}, prepare)
}

// Snapshot is Site.Snapshot over this one, which must be closed after it.
func (s *Snapshot) Snapshot(ctx context.Context, prepare func(workspace.Workspace) error) (*Snapshot, error) {
	return s.site.fill(ctx, &Snapshot{site: s.site, below: s}, prepare)
}

func (s *Site) fill(
	ctx context.Context, snapshot *Snapshot, prepare func(workspace.Workspace) error,
) (*Snapshot, error) {
	layer, err := s.layer(ctx, snapshot.below, snapshot)
	if err == nil {
		err = prepare(layer)
		err = errors.Join(err, layer.Close())
	}
	if err != nil {
		return nil, errors.Join(err, snapshot.Close())
	}
	return snapshot, nil
}

// Layer is Site.Layer over the snapshot.
func (s *Snapshot) Layer(ctx context.Context) (workspace.Workspace, error) {
	return s.site.layer(ctx, s, nil)
}

// Close frees the snapshot's files, once its layers are closed. Closing the Site does too.
func (s *Snapshot) Close() error {
	if s.kept == (pair{}) {
		return nil
	}
	return errors.Join(RemoveAll(s.kept.project), RemoveAll(s.kept.home))
}

// take moves a stopped layer's folders to where they outlive it. A nil snapshot takes nothing.
func (s *Snapshot) take(layer, kept pair, whole bool) error {
	if s == nil {
		return nil
	}
	s.kept, s.whole = kept, whole
	return errors.Join(os.Rename(layer.project, kept.project), os.Rename(layer.home, kept.home))
}

// stack lists the folders that make up a checkout and a HOME, topmost first.
type stack struct{ project, home []string }

// over lays the snapshot, if there is one, on the frozen folders.
func (s *Snapshot) over(frozen stack) stack {
	if s == nil {
		return frozen
	}
	top := stack{[]string{s.kept.project}, []string{s.kept.home}}
	if s.whole {
		return top
	}
	below := s.below.over(frozen)
	return stack{append(top.project, below.project...), append(top.home, below.home...)}
}
