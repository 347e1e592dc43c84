// Package site is where a run's work is done: a checkout that is set up once
// and then frozen, with a private layer over it for each attempt and for each
// run of the proof.
package site

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/egress"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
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
}

// SandboxError says that no sandbox can start as the settings describe it.
type SandboxError struct{ error }

// Site is one run's checkout and sandboxes.
type Site struct {
	options   Options
	sandboxes *sandbox.Site
	commands  recipe.Recipe
	root      string
	opened    time.Time

	// base is the sandbox of the set-up. It is nil from the moment of freezing,
	// which waits for those that hold baseInUse.
	base      workspace.Workspace
	baseInUse sync.RWMutex

	worktree *future[*worktree.Worktree]
	history  *future[string]
	// frozen ends with the set-up, and holds its failure if it had one.
	frozen *future[*Failure]
	// kept are the trees that outlast a proof: the base, and those that agents start from.
	kept      *trees
	baselines baselines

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
	s := &Site{options: options, opened: time.Now()}
	s.baselines.known = map[[3]string]*proof.Baseline{}
	s.commands = s.override(recipe.Detect(files, nil))
	options.Sandbox.Mounts = append(options.Sandbox.Mounts, options.Git.Dir())
	if err := os.MkdirAll(options.Sandbox.Dir, 0o755); err != nil {
		return nil, err
	}
	if s.sandboxes, err = sandbox.NewSite(ctx, options.Sandbox); err != nil {
		return nil, SandboxError{err}
	}
	s.open, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	s.kept = s.newTrees(s.open)
	s.worktree = start(s, s.checkOut)
	s.history = start(s, s.fetchHistory)
	if err := s.startBase(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.frozen = start(s, s.setUp)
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
	if s.base, err = s.sandboxes.Base(ctx, true); err != nil {
		return SandboxError{err}
	}
	s.root = s.base.Root()
	return nil
}

func (s *Site) saveCache() {
	if failure, err := s.frozen.wait(s.open); err == nil && failure == nil {
		_ = s.sandboxes.SaveCache(s.open) // a cache only saves time
	}
}

func (s *Site) override(detected recipe.Recipe) recipe.Recipe {
	choose := func(setting, detected string) string {
		if setting == config.None {
			return ""
		}
		return cmp.Or(setting, detected)
	}
	detected.Builds = detected.Builds || s.options.Setup != ""
	detected.Setup = choose(s.options.Setup, detected.Setup)
	detected.Check = choose(s.options.Check, detected.Check)
	return detected
}

// Commands returns the set-up and the check of the repository as a whole.
func (s *Site) Commands() recipe.Recipe { return s.commands }

// Missing names the LFS files and submodules that could not be had.
func (s *Site) Missing() []screen.Omission {
	if files, ok := s.worktree.peek(); ok {
		return files.Missing
	}
	return nil
}

// Refused lists the hosts that the sandboxes were not allowed to reach.
func (s *Site) Refused() []egress.Refusal { return s.sandboxes.Refused() }

// Close ends every process, those of the layers too, and removes the checkout.
func (s *Site) Close() error {
	s.cancel()
	s.background.Wait()
	return s.sandboxes.Close()
}
