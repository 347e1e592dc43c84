// Package site is where a run's work is done: a checkout that is set up once
// and then frozen, with a private layer over it for each attempt and for each
// run of the proof.
package site

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/egress"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
	"github.com/issueresolver/issue-resolver/resolver/site/worktree"
)

// Options describe a site.
type Options struct {
	Git *git.Repository
	// Trusted is the default branch's commit, and Frozen the trusted commit to set up.
	Trusted, Frozen string
	History         git.HistoryOptions

	Sandbox sandbox.Config
	// Setup and Check are the settings, which override what is detected.
	Setup, Check  string
	SetupDeadline time.Time
	Secrets       tool.Secrets
	// Discover, if set, is called in the background if no detected recipe works and Check is empty.
	Discover func(context.Context, *Discovery)
}

// SandboxError says that no sandbox can start as the settings describe it.
type SandboxError struct{ error }

// Site is one run's checkout and sandboxes.
type Site struct {
	options   Options
	sandboxes *sandbox.Site
	root      string
	opened    time.Time

	// setupBox is the sandbox of the set-up. It is nil from the moment of freezing,
	// which waits for those that hold setupBoxInUse.
	setupBox      workspace.Workspace
	setupBoxInUse sync.RWMutex

	frozenFiles fs.FS
	candidates  []candidate
	// bases are the set-ups that have run. The freezing adds to them, and after it the search.
	bases  []*base
	search search
	// discovering is held while Options.Discover runs, which endDiscovery cancels.
	discovering      sync.Mutex
	mayStillDiscover context.Context
	endDiscovery     context.CancelFunc

	worktree *future[*worktree.Worktree]
	history  *future[string]
	// frozen ends with the first set-up that works, or else with the last.
	frozen *future[*base]
	// kept are the trees that outlast a proof: the base, and those that agents start from.
	kept      *trees
	baselines baselines
	// turn is held by a proof whose sandboxes must take turns.
	turn chan struct{}

	toolchains toolchains

	background sync.WaitGroup
	// open ends when the site closes.
	open   context.Context
	cancel context.CancelFunc
}

// Open returns once a sandbox has started and checked its own boundary. The
// checkout and the set-up go on in the background, so that the model can read
// meanwhile, until they end or the site closes.
func Open(ctx context.Context, options Options) (*Site, error) {
	files, err := options.Git.FS(options.Frozen)
	if err != nil {
		return nil, err
	}
	s := &Site{options: options, opened: time.Now(), turn: make(chan struct{}, 1)}
	s.frozenFiles, s.candidates = files, options.candidates(files)
	s.baselines.known = map[baselineKey]*proof.Baseline{}
	options.Sandbox.Mounts = append(options.Sandbox.Mounts, options.Git.Dir())
	if err := os.MkdirAll(options.Sandbox.Dir, 0o755); err != nil {
		return nil, err
	}
	if s.sandboxes, err = sandbox.NewSite(ctx, options.Sandbox); err != nil {
		return nil, SandboxError{err}
	}
	s.open, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	s.mayStillDiscover, s.endDiscovery = context.WithCancel(s.open)
	s.kept = s.newTrees(s.open)
	s.worktree = start(s, s.checkOut)
	s.history = start(s, s.fetchHistory)
	if err := s.startBase(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.frozen = start(s, s.freeze)
	s.background.Go(s.saveCache)
	return s, nil
}

func (s *Site) checkOut(ctx context.Context) (*worktree.Worktree, error) {
	o := s.options
	return worktree.New(ctx, o.Git, git.CheckoutOptions{Dir: o.Sandbox.Dir, Commit: o.Frozen, Trusted: o.Trusted})
}

// startBase lets nothing run in the checkout while git is still filling it.
func (s *Site) startBase(ctx context.Context) (err error) {
	if s.options.Sandbox.Start != "" {
		if _, err := s.worktree.wait(ctx); err != nil {
			return err
		}
	}
	if s.setupBox, err = s.sandboxes.Base(ctx, true); err != nil {
		return SandboxError{err}
	}
	s.root = s.setupBox.Root()
	return nil
}

func (s *Site) saveCache() {
	if first, err := s.frozen.wait(s.open); err == nil && first.failure == nil {
		_ = s.sandboxes.SaveCache(s.open) // a cache only saves time
	}
}

// Missing names the LFS files and submodules that could not be had.
func (s *Site) Missing() []screen.Omission {
	if files, ok := s.worktree.peek(); ok {
		return files.Missing
	}
	return nil
}

// UnmetVersions has a sentence for each declared version that set-up could not provide.
func (s *Site) UnmetVersions() []string { return s.toolchains.list() }

// Refused lists the hosts that the sandboxes were not allowed to reach.
func (s *Site) Refused() []egress.Refusal { return s.sandboxes.Refused() }

// Close ends every process, those of the layers too, and removes the checkout.
func (s *Site) Close() error {
	s.cancel()
	s.background.Wait()
	return s.sandboxes.Close()
}
