// Package bench is where a run's work is done: a checkout that is set up once
// and then frozen, with a private layer over it for the agent and for each run
// of the proof.
package bench

import (
	"cmp"
	"context"
	"errors"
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
	worktree *checkout.Worktree
	site     *sandbox.Site
	commands proof.Commands
	root     string

	// base is the sandbox of the set-up. It is nil from the moment of freezing,
	// which waits for those that hold baseInUse.
	base      workspace.Workspace
	baseInUse sync.RWMutex

	cancel context.CancelFunc
	// The fields below ready are set when it closes.
	ready   chan struct{}
	layer   workspace.Workspace
	failure *Failure
	err     error

	background sync.WaitGroup
	desk       *desk
}

// Open checks out the frozen commit and starts a sandbox, which checks its own
// boundary. Set-up then goes on in the background, until it ends or the bench
// closes.
func Open(ctx context.Context, options Options) (*Bench, error) {
	b := &Bench{options: options, ready: make(chan struct{})}
	if err := b.open(ctx); err != nil {
		return nil, errors.Join(err, b.release())
	}
	ctx, b.cancel = context.WithCancel(context.WithoutCancel(ctx))
	b.background.Go(func() {
		b.err = b.setUp(ctx)
		close(b.ready)
		if b.err == nil && b.failure == nil {
			_ = b.site.SaveCache(ctx) // a cache only saves time
		}
	})
	return b, nil
}

func (b *Bench) open(ctx context.Context) error {
	o := b.options
	files, err := o.Git.FS(o.Frozen)
	if err != nil {
		return err
	}
	b.commands = b.override(proof.Detect(files, nil))
	o.Sandbox.Mounts = append(o.Sandbox.Mounts, o.Git.Dir())
	if b.site, err = sandbox.NewSite(ctx, o.Sandbox); err != nil {
		return SandboxError{err}
	}
	if b.worktree, err = o.Git.Checkout(ctx, checkout.CheckoutOptions{Dir: o.Sandbox.Dir, Commit: o.Frozen, Trusted: o.Trusted}); err != nil {
		return err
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
func (b *Bench) Missing() []checkout.Omission { return b.worktree.Missing }

// Refused lists the hosts that the sandboxes were not allowed to reach.
func (b *Bench) Refused() []egress.Refusal { return b.site.Refused() }

// Export returns what the agent has changed since Start, and what was left out.
func (b *Bench) Export(ctx context.Context) (checkout.Change, []checkout.Omission, error) {
	o := b.options
	// An agent that has only read need not wait for the set-up.
	if b.desk == nil || !b.desk.used.Load() {
		change, err := o.Git.Compare(ctx, o.Start, cmp.Or(o.Resume, o.Start))
		return change, nil, err
	}
	change, omitted, err := b.worktree.Export(ctx, b.layer, cmp.Or(o.Resume, o.Start))
	if err == nil && o.Resume != "" {
		change, err = o.Git.Compare(ctx, o.Start, change.Tree)
	}
	return change, omitted, err
}

func (b *Bench) wait(ctx context.Context) error {
	select {
	case <-b.ready:
		return b.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close ends every process and removes the checkout.
func (b *Bench) Close() error {
	b.cancel()
	b.background.Wait()
	return b.release()
}

func (b *Bench) release() error {
	if b.site == nil {
		return nil
	}
	return b.site.Close()
}
