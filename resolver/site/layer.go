package site

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
	"github.com/issueresolver/issue-resolver/resolver/site/worktree"
)

// LayerOptions describe a layer. The ids are those of commits or trees.
type LayerOptions struct {
	// Head is the commit that the agent's own git stands on, and Start its files.
	Head, Start string
	// Resume, if set, holds the agent's files as they were before an interruption.
	Resume string

	// SetupFailed is called before the agent's first command or write.
	SetupFailed func(Failure)
	// RecipeChanged, if set, is called before a shell command, when the site has passed over
	// its first recipe or the one that was named last. The layer has the new set-up by then.
	RecipeChanged func(recipe.Recipe)
	// Changed is given the agent's files after each call of a watched tool that may
	// have changed them, before the call returns, and now and then between calls.
	Changed func(context.Context, Export) error
}

// Layer is one agent's workspace, which no other layer sees. It can be read while
// set-up still runs; the first command or write waits for that to end.
type Layer struct {
	site    *Site
	options LayerOptions
	// base returns what the layer should stand on by now.
	base   func(context.Context) (*base, error)
	opened *future[*opened]

	// used is false while the agent has only read.
	used atomic.Bool
	// started is set once a program runs beside the tools.
	started  atomic.Bool
	sessions sync.Map
	copies   copies

	following sync.Mutex
	told      recipe.Recipe

	mu       sync.Mutex
	mentions []worktree.Mention
}

// opened is a layer's sandbox, with the failure of the set-up that it started from.
type opened struct {
	sandbox workspace.Workspace
	failure *Failure
	// These change with the recipe. Layer.copies.mu guards files.
	on    atomic.Pointer[base]
	files *worktree.Worktree
}

// NewLayer returns at once. The layer's sandbox starts when set-up has ended.
func (s *Site) NewLayer(options LayerOptions) *Layer { return s.newLayer(options, s.current) }

func (s *Site) newLayer(options LayerOptions, on func(context.Context) (*base, error)) *Layer {
	l := &Layer{site: s, options: options, base: on, told: s.candidates[0].Recipe}
	l.opened = start(s, l.open)
	return l
}

func (l *Layer) files() string { return cmp.Or(l.options.Resume, l.options.Start) }

func (l *Layer) open(ctx context.Context) (*opened, error) {
	s := l.site
	commit, err := s.commitOf(l.files(), l.options.Head)
	if err != nil {
		return nil, err
	}
	on, err := l.base(ctx)
	if err != nil {
		return nil, err
	}
	commands, err := s.recipeOf(ctx, on.candidate, commit, nil)
	if err != nil {
		return nil, err
	}
	tree, err := s.kept.get(ctx, target{on: on, commit: commit, commands: commands, forAgent: true})
	if err != nil {
		return nil, err
	}
	box, err := tree.layer(ctx)
	if err == nil && commit != l.options.Head {
		// So that the agent's `git diff` shows its own work only. The export does not depend on it.
		reset := workspace.Command{Args: []string{"git", "reset", "--quiet", l.options.Head}, Timeout: time.Minute}
		_, err = box.Run(ctx, reset)
	}
	result := &opened{sandbox: box, files: tree.files, failure: tree.failure}
	result.on.Store(on)
	return result, err
}

// Close stops the copying. The site ends the sandbox, since the files may be
// exported after the conversation has closed its workspace.
func (l *Layer) Close() error {
	l.copies.pause(0)
	return nil
}

// writable returns the layer's sandbox, once there is one.
func (l *Layer) writable(ctx context.Context) (workspace.Workspace, error) {
	opened, err := l.opened.wait(ctx)
	if err != nil {
		return nil, err
	}
	usedBefore := l.used.Swap(true)
	if !usedBefore && opened.failure != nil {
		l.options.SetupFailed(*opened.failure)
	}
	return opened.sandbox, nil
}

// readable returns the set-up's own sandbox while that holds the agent's files,
// and otherwise the layer's. Freezing waits until it is released.
func (l *Layer) readable(ctx context.Context) (w workspace.Workspace, release func(), err error) {
	s := l.site
	if _, err := s.worktree.wait(ctx); err != nil {
		return nil, nil, err
	}
	s.setupBoxInUse.RLock()
	if s.setupBox != nil && l.files() == s.options.Frozen {
		return s.setupBox, sync.OnceFunc(s.setupBoxInUse.RUnlock), nil
	}
	s.setupBoxInUse.RUnlock()
	opened, err := l.opened.wait(ctx)
	if err != nil {
		return nil, nil, err
	}
	return opened.sandbox, func() {}, nil
}

func (l *Layer) note(mentions ...worktree.Mention) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.mentions = append(l.mentions, mentions...)
}

// noteScripts takes each of a command's arguments for a script.
func (l *Layer) noteScripts(command workspace.Command) {
	for _, script := range command.Args {
		l.note(worktree.Mentions(script, l.Root())...)
	}
}

func (l *Layer) mentioned() []worktree.Mention {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.mentions)
}
