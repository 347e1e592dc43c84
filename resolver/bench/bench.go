// Package bench is where a run's work is done: a checkout that is set up once
// and then frozen, with a private layer over it for the agent and for each run
// of the proof.
package bench

import (
	"cmp"
	"context"
	"os"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/egress"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/proof"
)

// Options describe a bench. The ids are those of commits or trees in Git.
type Options struct {
	Git *checkout.Repository
	// Trusted is the default branch, and Frozen the trusted commit to set up.
	Trusted, Frozen string
	// Head is the commit that the agent's own git stands on, and Start its files.
	Head, Start string
	// Resume, if set, holds the agent's files as they were before an interruption.
	Resume string

	Sandbox sandbox.Config
	// Setup and Check are the settings, which override what is detected.
	Setup, Check  string
	SetupDeadline time.Time
	Secrets       tool.Secrets
}

// SandboxError says that no sandbox can start as the settings describe it.
type SandboxError struct{ error }

// Bench is one run's checkout and sandboxes.
type Bench struct {
	options  Options
	site     *sandbox.Site
	commands proof.Commands
	root     string

	// base is the sandbox of the set-up. It is nil from the moment of freezing,
	// which waits for those that hold baseInUse.
	base      workspace.Workspace
	baseInUse sync.RWMutex

	// The fields below each step are set when it ends.
	checkedOut *step
	worktree   *checkout.Worktree
	ready      *step
	layer      workspace.Workspace
	failure    *Failure

	background sync.WaitGroup
	// open ends when the bench closes.
	open   context.Context
	cancel context.CancelFunc

	desk   *desk
	copies copies
}

// Open returns once a sandbox has started and checked its own boundary. The
// checkout and the set-up go on in the background, until they end or the bench
// closes.
func Open(ctx context.Context, options Options) (*Bench, error) {
	files, err := options.Git.FS(options.Frozen)
	if err != nil {
		return nil, err
	}
	b := &Bench{options: options, checkedOut: newStep(), ready: newStep()}
	b.commands = b.override(proof.Detect(files, nil))
	options.Sandbox.Mounts = append(options.Sandbox.Mounts, options.Git.Dir())
	if err := os.MkdirAll(options.Sandbox.Dir, 0o755); err != nil {
		return nil, err
	}
	if b.site, err = sandbox.NewSite(ctx, options.Sandbox); err != nil {
		return nil, SandboxError{err}
	}
	b.open, b.cancel = context.WithCancel(context.WithoutCancel(ctx))
	b.background.Go(func() { b.checkedOut.end(b.checkOut(b.open)) })
	if err := b.startBase(ctx); err != nil {
		return nil, cmp.Or(err, b.Close())
	}
	b.background.Go(func() {
		if b.ready.end(b.setUp(b.open)); b.ready.err == nil && b.failure == nil {
			_ = b.site.SaveCache(b.open) // a cache only saves time
		}
	})
	return b, nil
}

func (b *Bench) checkOut(ctx context.Context) (err error) {
	o := b.options
	b.worktree, err = o.Git.Checkout(ctx, checkout.CheckoutOptions{Dir: o.Sandbox.Dir, Commit: o.Frozen, Trusted: o.Trusted})
	return err
}

// startBase lets nothing run in the checkout while git is still filling it.
func (b *Bench) startBase(ctx context.Context) (err error) {
	if b.options.Sandbox.Start != "" {
		if err := b.checkedOut.wait(ctx); err != nil {
			return err
		}
	}
	if b.base, err = b.site.Base(ctx, true); err != nil {
		return SandboxError{err}
	}
	b.root = b.base.Root()
	return nil
}

func (b *Bench) override(detected proof.Commands) proof.Commands {
	choose := func(setting, detected string) string {
		if setting == config.None {
			return ""
		}
		return cmp.Or(setting, detected)
	}
	detected.Setup, detected.Check = choose(b.options.Setup, detected.Setup), choose(b.options.Check, detected.Check)
	return detected
}

// Commands returns the set-up and the check of the repository as a whole.
func (b *Bench) Commands() proof.Commands { return b.commands }

// Missing names the LFS files and submodules that could not be had.
func (b *Bench) Missing() []checkout.Omission {
	if !b.checkedOut.succeeded() {
		return nil
	}
	return b.worktree.Missing
}

// Refused lists the hosts that the sandboxes were not allowed to reach.
func (b *Bench) Refused() []egress.Refusal { return b.site.Refused() }

// Close ends every process and removes the checkout.
func (b *Bench) Close() error {
	b.cancel()
	b.copies.pause(0)
	b.background.Wait()
	return b.site.Close()
}
