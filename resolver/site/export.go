package site

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
	"github.com/issueresolver/issue-resolver/resolver/site/worktree"
)

// copyInterval is how often the files are read while the model thinks, for what
// programs in the background have written.
const copyInterval = 2 * time.Second

// Export is what the agent has changed since Start, and what of that was left out.
type Export struct {
	git.Change
	Omitted []screen.Omission
}

// copies keeps the agent's files outside its sandbox, which may end at any time.
type copies struct {
	mu     sync.Mutex // held during an export
	latest *Export
	// copied is the state that Changed was last given, and exported the one in which Export last read the files.
	copied, exported layerState

	planning sync.Mutex
	calls    int    // of watched tools, under way
	stopIdle func() // ends the copying between calls, and waits for it
}

// layerState is all that an export depends on.
type layerState struct {
	fingerprint string
	mentions    int
	files       *worktree.Worktree
}

// state must be taken before the files are read, so that a write meanwhile makes the next one differ.
func (l *Layer) state() layerState {
	if !l.used.Load() {
		return layerState{}
	}
	opened := l.opened.value
	return layerState{sandbox.Fingerprint(opened.sandbox), len(l.mentioned()), opened.files}
}

func (s layerState) sameAs(other layerState) bool { return s.fingerprint != "" && s == other }

// Export reads the agent's files as they are now. Changed is not called again
// before the next call of a tool.
func (l *Layer) Export(ctx context.Context) (Export, error) {
	l.copies.pause(0)
	l.copies.mu.Lock()
	defer l.copies.mu.Unlock()
	// What is delivered does not rest on an earlier copy, since a fingerprint can miss a write.
	if now := l.state(); !now.sameAs(l.copies.exported) {
		if export, err := l.export(ctx); err != nil || !l.used.Load() {
			return export, err
		}
		l.copies.exported = now
	}
	export := *l.copies.latest
	caches, err := l.opened.value.files.ChangedCaches(ctx, l.opened.value.sandbox)
	export.Omitted = slices.Concat(export.Omitted, caches)
	return export, err
}

// LastExport returns the files as they were last read, or nil if they never were.
func (l *Layer) LastExport() *Export {
	l.copies.mu.Lock()
	defer l.copies.mu.Unlock()
	return l.copies.latest
}

// export does not wait for the set-up of a layer that has only been read. One
// that is used has its work tree and its sandbox.
func (l *Layer) export(ctx context.Context) (export Export, err error) {
	tree, used := l.files(), l.used.Load()
	if used {
		files, box := l.opened.value.files, l.opened.value.sandbox
		export.Change, export.Omitted, err = files.Export(ctx, box, tree, l.mentioned()...)
		tree = export.Tree
	}
	if err == nil && (!used || l.options.Resume != "") {
		export.Change, err = l.site.options.Git.Compare(ctx, l.options.Start, tree)
	}
	if err != nil {
		return Export{}, err
	}
	export.Omitted = slices.DeleteFunc(export.Omitted, func(omission screen.Omission) bool {
		return omission.Reason == screen.ReasonSetup
	})
	l.copies.latest = &export
	return export, nil
}

// copy reads the agent's files and gives them to Changed, unless it has been given the same.
func (l *Layer) copy(ctx context.Context) error {
	l.copies.mu.Lock()
	defer l.copies.mu.Unlock()
	l.copies.exported = layerState{}
	now := l.state()
	if now.sameAs(l.copies.copied) {
		return nil
	}
	export, err := l.export(ctx)
	if err != nil {
		return ctx.Err() // else the copy before it stays, the agent may mend the cause, and Export reports it
	}
	if err := l.options.Changed(ctx, export); err != nil {
		return err
	}
	l.copies.copied = now
	return nil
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
func (l *Layer) endCall() {
	c := &l.copies
	c.planning.Lock()
	defer c.planning.Unlock()
	c.calls--
	if c.calls > 0 || !l.used.Load() {
		return
	}
	ctx, cancel := context.WithCancel(l.site.open)
	var copying sync.WaitGroup
	copying.Go(func() {
		for {
			select {
			case <-time.After(copyInterval):
				_ = l.copy(ctx) // the next call meets the error again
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
