package server

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/server/api"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
)

// openSandbox takes a slot, which closeSandbox frees.
func (s *Server) openSandbox(ctx context.Context, dir string) (workspace.Workspace, error) {
	if err := s.reserveSandbox(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	config := s.config.Sandbox(dir)
	config.Dir = dir
	config.ScratchDir = s.store.scratch()
	config.Hide = append(slices.Clip(config.Hide), s.config.Dir)
	box, err := sandbox.Open(ctx, config)
	if err != nil {
		s.sandboxes.free()
		return nil, blame(api.CannotStart, err)
	}
	return box, nil
}

func (s *Server) closeSandbox(box workspace.Workspace) error {
	defer s.sandboxes.free()
	return box.Close()
}

// slots counts what is in use, up to its capacity.
type slots chan struct{}

func (s slots) take() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s slots) free() { <-s }

// reserveSandbox makes room, if it must, by closing the sandbox that has been unused longest.
func (s *Server) reserveSandbox() error {
	if s.sandboxes.take() {
		return nil
	}
	all := s.all()
	slices.SortFunc(all, func(a, b *hosted) int { return cmp.Compare(a.used.Load(), b.used.Load()) })
	for _, h := range all {
		h.rest()
		if s.sandboxes.take() {
			return nil
		}
	}
	return refuse(api.Full, "all %d sandboxes are in use: try again when a run has ended", cap(s.sandboxes))
}

func (s *Server) closeIdle() {
	idle := s.config.Limits.Idle
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-time.After(idle / 4):
		}
		for _, h := range s.all() {
			if time.Since(time.Unix(0, h.used.Load())) > idle {
				h.rest()
			}
		}
	}
}
