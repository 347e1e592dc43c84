package bench

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/checkout"
)

// copyInterval is how often the files are read while the model thinks, for what
// programs in the background have written.
const copyInterval = 2 * time.Second

// Export is what the agent has changed since Start, and what of that was left out.
type Export struct {
	checkout.Change
	Omitted []checkout.Omission
}

// copies keeps the agent's files outside its sandbox, which may end at any time.
type copies struct {
	mu     sync.Mutex // held during an export
	latest *Export

	planning sync.Mutex
	calls    int    // of watched tools, under way
	stopIdle func() // ends the copying between calls, and waits for it
}

// Export reads the agent's files as they are now. Watch.Changed is not called
// again before the next call of a tool.
func (b *Bench) Export(ctx context.Context) (Export, error) {
	b.copies.pause(0)
	b.copies.mu.Lock()
	defer b.copies.mu.Unlock()
	export, err := b.export(ctx)
	if err != nil || !b.used() {
		return export, err
	}
	caches, err := b.worktree.ChangedCaches(ctx, b.layer)
	export.Omitted = slices.Concat(export.Omitted, caches)
	return export, err
}

// LastExport returns the files as they were last read, or nil if they never were.
func (b *Bench) LastExport() *Export {
	b.copies.mu.Lock()
	defer b.copies.mu.Unlock()
	return b.copies.latest
}

// used is false while the agent has only read, and so need not wait for the set-up.
func (b *Bench) used() bool { return b.desk != nil && b.desk.used.Load() }

func (b *Bench) export(ctx context.Context) (export Export, err error) {
	o := b.options
	tree := cmp.Or(o.Resume, o.Start)
	used := b.used()
	if used {
		export.Change, export.Omitted, err = b.worktree.Export(ctx, b.layer, tree, b.desk.mentioned()...)
		tree = export.Tree
	}
	if err == nil && (!used || o.Resume != "") {
		export.Change, err = o.Git.Compare(ctx, o.Start, tree)
	}
	if err != nil {
		return Export{}, err
	}
	export.Omitted = slices.DeleteFunc(export.Omitted, func(omission checkout.Omission) bool {
		return omission.Reason == checkout.ReasonSetup
	})
	b.copies.latest = &export
	return export, nil
}

// copy reads the agent's files and gives them to the watch.
func (b *Bench) copy(ctx context.Context) error {
	b.copies.mu.Lock()
	defer b.copies.mu.Unlock()
	export, err := b.export(ctx)
	if err != nil {
		return ctx.Err() // else the copy before it stays, the agent may mend the cause, and Export reports it
	}
	return b.desk.watch.Changed(ctx, export)
}

// pause ends the copying between calls, and counts the calls that begin. A
// copy made during one could show a command half done, as after `git stash`.
func (c *copies) pause(calls int) {
	c.planning.Lock()
	defer c.planning.Unlock()
	c.calls += calls
	if c.stopIdle != nil {
		c.stopIdle()
		c.stopIdle = nil
	}
}

// endCall starts the copying between calls, once the last has ended.
func (b *Bench) endCall() {
	c := &b.copies
	c.planning.Lock()
	defer c.planning.Unlock()
	c.calls--
	if c.calls > 0 || !b.used() {
		return
	}
	ctx, cancel := context.WithCancel(b.open)
	var copying sync.WaitGroup
	copying.Go(func() {
		for {
			select {
			case <-time.After(copyInterval):
				_ = b.copy(ctx) // the next call meets the error again
			case <-ctx.Done():
				return
			}
		}
	})
	c.stopIdle = func() {
		cancel()
		copying.Wait()
	}
}
