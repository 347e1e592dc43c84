package bench

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/checkout"
)

// idleBeforeCopy is short beside a model's reply, so a copy costs the run no time.
const idleBeforeCopy = time.Second

// Export is what the agent has changed since Start, and what was left out.
type Export struct {
	checkout.Change
	Omitted []checkout.Omission
}

// copies keeps the agent's files outside its sandbox, which may end at any time.
type copies struct {
	mu     sync.Mutex // held during an export
	latest *Export

	planning sync.Mutex
	callOff  context.CancelFunc
}

// Export reads the agent's files as they are now.
func (b *Bench) Export(ctx context.Context) (Export, error) {
	b.copies.plan(nil)
	return b.export(ctx)
}

// LastExport returns the files as they were last read, or nil if they never were.
func (b *Bench) LastExport() *Export {
	b.copies.mu.Lock()
	defer b.copies.mu.Unlock()
	return b.copies.latest
}

func (b *Bench) export(ctx context.Context) (export Export, err error) {
	b.copies.mu.Lock()
	defer b.copies.mu.Unlock()
	o := b.options
	tree := cmp.Or(o.Resume, o.Start)
	// An agent that has only read need not wait for the set-up.
	used := b.desk != nil && b.desk.used.Load()
	if used {
		export.Change, export.Omitted, err = b.worktree.Export(ctx, b.layer, tree)
		tree = export.Tree
	}
	if err == nil && (!used || o.Resume != "") {
		export.Change, err = o.Git.Compare(ctx, o.Start, tree)
	}
	if err == nil {
		b.copies.latest = &export
	}
	return export, err
}

// copyWhenIdle exports while the model thinks, unless something else comes first.
func (b *Bench) copyWhenIdle() {
	ctx, callOff := context.WithCancel(b.open)
	b.copies.plan(callOff)
	b.background.Go(func() {
		select {
		case <-time.After(idleBeforeCopy):
			_, _ = b.export(ctx) // the copy before it stays
		case <-ctx.Done():
		}
	})
}

// plan calls off the copy that is waiting or under way, and notes the next.
func (c *copies) plan(next context.CancelFunc) {
	c.planning.Lock()
	defer c.planning.Unlock()
	if c.callOff != nil {
		c.callOff()
	}
	c.callOff = next
}
