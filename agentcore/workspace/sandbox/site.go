package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/egress"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox/internal/executor"
)

// Site is a disposable checkout and a HOME. A Base sandbox prepares them; then
// they are frozen, and each Layer sees them at the same paths with its own
// changes on top. It is safe for concurrent use.
type Site struct {
	*shared
	cache     scratch     // the saved HOME under this one, if any
	noOverlay atomic.Bool // layers are copies
	turns     *turns      // for None

	mu        sync.Mutex
	boxes     map[*box]bool // open or opening; true for a Base
	opening   sync.WaitGroup
	trusted   bool // a trusted Base has run
	untrusted bool // an untrusted one has
	saved     bool // HOME shares its files with the cache
	closed    bool
}

// NewSite makes a Site that owns config.Dir: Close removes that folder. It does
// not look into it, so the checkout may still be filling, or not exist yet.
func NewSite(ctx context.Context, config Config) (*Site, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	shared, err := newShared(config)
	if err != nil {
		return nil, err
	}
	s := &Site{shared: shared, boxes: map[*box]bool{}}
	if err := s.checkDisposable(); err != nil {
		return nil, errors.Join(err, shared.close())
	}
	s.noOverlay.Store(s.config.Kind != Namespaces)
	if s.config.Kind == None {
		s.turns = newTurns(s.config.Dir, s.home)
	}
	if s.config.CacheDir != "" {
		s.cache = openCache(s.config.CacheDir)
	}
	return s, nil
}

func (s *Site) checkDisposable() error {
	for _, kept := range slices.Concat(s.config.Hide, []string{s.config.ScratchDir, s.config.CacheDir}) {
		if kept != "" && within(resolve(kept), s.config.Dir) {
			return fmt.Errorf("the checkout %s is removed afterwards, so it cannot hold %s", s.config.Dir, kept)
		}
	}
	return s.host.checkProject(s.config.Dir)
}

// Base starts a sandbox that writes the checkout and HOME themselves, while no
// other is open. A trusted one may reach public hosts.
func (s *Site) Base(ctx context.Context, trusted bool) (workspace.Workspace, error) {
	return s.open(ctx, true, func(b *box, v view) error {
		v.trusted = trusted
		s.mu.Lock()
		s.trusted, s.untrusted = s.trusted || trusted, s.untrusted || !trusted
		s.mu.Unlock()
		v.project = writable(s.config.Dir, s.config.Dir)
		if s.cache.path != "" && !s.noOverlay.Load() {
			v.home = overlay(s.home, insideHome, filepath.Join(v.folder, "home-work"), s.cache.join(savedHome))
			if err := s.launchOverlays(ctx, b, v); !errors.Is(err, executor.ErrOverlay) {
				return err
			}
		}
		if err := s.copyCacheIn(ctx); err != nil {
			return err
		}
		v.home = writable(s.home, insideHome)
		return s.launch(ctx, b, v)
	})
}

// Layer starts a sandbox whose changes nothing else sees, and which are gone
// once it closes. Many can be open at once, but not while a Base is.
func (s *Site) Layer(ctx context.Context) (workspace.Workspace, error) { return s.layer(ctx, nil, nil) }

// layer starts from one snapshot and ends in another. Either may be nil.
func (s *Site) layer(ctx context.Context, from, into *Snapshot) (workspace.Workspace, error) {
	return s.open(ctx, false, func(b *box, v view) error {
		v.trusted = into != nil && into.trusted
		dir := s.config.Dir
		below := from.over(stack{[]string{dir}, s.homeLayers(s.home)})
		if s.turns != nil {
			return s.launchInTurn(ctx, b, v, below, into)
		}
		in := func(name string) string { return filepath.Join(v.folder, name) }
		b.onClose(func() error {
			kept := pair{v.folder + "-project", v.folder + "-home"}
			return into.take(pair{v.project.Source, v.home.Source}, kept, !b.overlaid)
		})
		if !s.noOverlay.Load() {
			v.project = overlay(in("project-changes"), dir, in("project-work"), below.project...)
			v.home = overlay(in("home-changes"), insideHome, in("home-work"), below.home...)
			if err := s.launchOverlays(ctx, b, v); !errors.Is(err, executor.ErrOverlay) {
				return err
			}
		}
		v.project = writable(in("project"), dir)
		v.home = writable(in("home"), insideHome)
		if err := copyLayer(ctx, below, pair{v.project.Source, v.home.Source}); err != nil {
			return err
		}
		return s.launch(ctx, b, v)
	})
}

func (s *Site) open(ctx context.Context, base bool, launch func(*box, view) error) (workspace.Workspace, error) {
	b := &box{}
	if err := s.admit(b, base); err != nil {
		return nil, err
	}
	folder, err := s.newFolder(b)
	if err == nil {
		err = launch(b, view{folder: folder, disposable: true})
	}
	s.opening.Done()
	if err == nil {
		err = startServices(ctx, b, s.config.Start)
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// admit keeps writers of the checkout and HOME apart from their readers.
func (s *Site) admit(b *box, base bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return workspace.ErrClosed
	case s.baseIsOpen():
		return errors.New("the site's base sandbox is still open: close it first")
	case base && len(s.boxes) > 0:
		return errors.New("the site is frozen while it has layers: close them first")
	case base && s.saved:
		return errors.New("the site is frozen, since its HOME has been saved")
	}
	s.boxes[b] = base
	s.opening.Add(1)
	b.onClose(func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.boxes, b)
		return nil
	})
	return nil
}

func (s *Site) baseIsOpen() bool { return slices.Contains(slices.Collect(maps.Values(s.boxes)), true) }

// SaveCache makes HOME, as set-up left it, the start of later Sites with the
// same CacheDir. It does nothing without one, or unless every Base was trusted.
// It may run while layers are open; no further Base can be.
func (s *Site) SaveCache(ctx context.Context) error {
	s.mu.Lock()
	wanted := s.config.CacheDir != "" && s.trusted && !s.untrusted && s.turns == nil
	s.mu.Unlock()
	if !wanted {
		return nil
	}
	reader := &box{}
	if err := s.admit(reader, false); err != nil {
		return err
	}
	defer s.opening.Done()
	defer reader.Close()
	s.mu.Lock()
	s.saved = true
	s.mu.Unlock()
	return saveCache(ctx, s.config.CacheDir, s.homeLayers(s.home), s.config.Limits.Cache)
}

// Refused lists the hosts that the proxy has turned down, for all sandboxes.
func (s *Site) Refused() []egress.Refusal { return s.proxy.Refused() }

// Close ends every sandbox, and removes the checkout, HOME and all layers.
func (s *Site) Close() error {
	s.mu.Lock()
	again := s.closed
	s.closed = true
	boxes := slices.Collect(maps.Keys(s.boxes))
	s.mu.Unlock()
	if again {
		return nil
	}
	s.opening.Wait()
	var err error
	for _, b := range boxes {
		err = errors.Join(err, b.Close())
	}
	return errors.Join(err, s.releaseCache(), s.turns.close(), s.close(), RemoveAll(s.config.Dir))
}

func (s *Site) releaseCache() error {
	if s.cache.path == "" {
		return nil
	}
	s.cache.lock.Close()
	s.cache = scratch{}
	return removeOldHomes(s.config.CacheDir)
}

// copyCacheIn makes HOME whole without an overlay.
func (s *Site) copyCacheIn(ctx context.Context) error {
	if s.cache.path == "" {
		return nil
	}
	merged := s.scratch.join("merged")
	if err := flatten(ctx, merged, s.homeLayers(s.home), copyFile); err != nil {
		return errors.Join(fmt.Errorf("copying the cache: %w", err), RemoveAll(merged))
	}
	return errors.Join(RemoveAll(s.home), os.Rename(merged, s.home), s.releaseCache())
}
