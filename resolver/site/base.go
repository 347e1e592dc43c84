package site

import (
	"context"
	"errors"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// base is the frozen commit, set up by one candidate.
type base struct {
	candidate
	prepared
}

// snapshotter keeps what a function leaves in a fresh layer.
type snapshotter func(context.Context, func(workspace.Workspace) error) (*sandbox.Snapshot, error)

// freeze runs the candidates' set-ups until one works, and makes the result the start of all layers.
func (s *Site) freeze(ctx context.Context) (*base, error) {
	files, err := s.checkoutWithHistory(ctx)
	if err != nil {
		return nil, err
	}
	first, err := s.firstSetUp(ctx)
	if err == nil && (first.Setup != "" || s.options.Sandbox.Start != "") {
		err = files.Snapshot(ctx, s.setupBox)
	}
	s.setupBoxInUse.Lock()
	defer s.setupBoxInUse.Unlock()
	err = errors.Join(err, s.setupBox.Close())
	s.setupBox = nil
	return s.adopt(first), err
}

func (s *Site) firstSetUp(ctx context.Context) (last *base, err error) {
	for _, c := range s.candidates {
		if earlier := s.setUpLike(c); earlier != nil {
			s.noteFailed(earlier.failure.trial(c.Recipe))
			continue
		}
		limit := s.setupTime()
		if last != nil {
			limit = time.Until(s.options.SetupDeadline)
			if limit <= 0 {
				break
			}
			if err := s.undoSetup(ctx, s.setupBox); err != nil {
				return nil, err
			}
		}
		last = &base{c, prepared{layer: s.sandboxes.Layer, files: s.worktree.value}}
		last.failure, err = s.install(ctx, s.setupBox, c.Recipe, limit)
		s.bases = append(s.bases, last)
		if err != nil || last.failure == nil {
			return last, err
		}
		s.noteFailed(last.failure.trial(c.Recipe))
	}
	return last, nil
}

// baseFor sets up a clean checkout beside the frozen one, unless the same set-up has run already.
func (s *Site) baseFor(ctx context.Context, c candidate, take snapshotter) (*base, error) {
	if earlier := s.setUpLike(c); earlier != nil {
		if sameCommands(earlier.Recipe, c.Recipe) {
			return earlier, nil
		}
		return &base{c, earlier.prepared}, nil
	}
	made := &base{candidate: c}
	snapshot, err := take(ctx, func(box workspace.Workspace) (err error) {
		if err := s.undoSetup(ctx, box); err != nil {
			return err
		}
		if made.failure, err = s.install(ctx, box, c.Recipe, s.setupTime()); err != nil {
			return err
		}
		made.files, err = s.worktree.value.SetUpAt(ctx, box, s.options.Frozen)
		return err
	})
	if err != nil {
		return nil, err
	}
	made.snapshot, made.layer = snapshot, snapshot.Layer
	s.bases = append(s.bases, made)
	return made, nil
}

func (s *Site) setUpLike(c candidate) *base {
	for _, earlier := range s.bases {
		if sameSetup(earlier.Recipe, c.Recipe) {
			return earlier
		}
	}
	return nil
}

// undoSetup leaves nothing of an earlier set-up but its downloads in HOME.
func (s *Site) undoSetup(ctx context.Context, box workspace.Workspace) error {
	if err := uninstall(ctx, box); err != nil {
		return err
	}
	return s.worktree.value.Reset(ctx, box)
}

func uninstall(ctx context.Context, box workspace.Workspace) error {
	_, err := box.Run(ctx, workspace.Command{Args: []string{"bash", "-c", recipe.Uninstall()}})
	return err
}

// snapshotOver takes snapshots that start from a base.
func (s *Site) snapshotOver(on *base) snapshotter {
	if on.snapshot == nil {
		return s.sandboxes.Snapshot
	}
	return on.snapshot.Snapshot
}
