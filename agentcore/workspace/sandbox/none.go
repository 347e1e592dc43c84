package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

func (s *shared) launchUnconfined(b *box, v view) error {
	temp := filepath.Join(v.folder, "tmp")
	if err := makeFolders(temp); err != nil {
		return err
	}
	local, err := workspace.NewLocal(
		cmp.Or(v.project.Source, s.config.Dir),
		workspace.WithEnv(append(s.environment(s.home, temp), v.env...)),
		workspace.WithScratch(filepath.Join(v.folder, "out")),
	)
	if err != nil {
		return err
	}
	b.Workspace = local
	b.onClose(local.Close)
	return nil
}

// stage gives layers the same paths without mounts, by taking turns. A layer's
// folders move to those paths for a call, and stay until another's are needed.
// Each is known by the place where it waits otherwise.
type stage struct {
	paths pair
	// wings lies beside the checkout, since a folder only moves within a disk.
	wings func() (scratch, error)
	made  scratch

	mu      sync.Mutex
	idle    *sync.Cond
	current pair // zero for the frozen folders
	calls   int
}

func newStage(project, home string) *stage {
	s := &stage{paths: pair{project, home}}
	s.idle = sync.NewCond(&s.mu)
	s.wings = sync.OnceValues(func() (made scratch, err error) {
		s.made, err = newScratch(filepath.Dir(project))
		return s.made, err
	})
	return s
}

func (s *stage) frozen() pair { return pair{s.made.join("frozen"), s.paths.home + "-frozen"} }

// during runs call while a layer's folders, or the frozen ones, are in place.
func (s *stage) during(ctx context.Context, layer pair, call func() error) error {
	if err := s.enter(ctx, layer); err != nil {
		return err
	}
	defer s.change(func() { s.calls-- })
	return call()
}

func (s *stage) enter(ctx context.Context, layer pair) error {
	defer context.AfterFunc(ctx, func() { s.change(func() {}) })()
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.current != layer && s.calls > 0 && ctx.Err() == nil {
		s.idle.Wait()
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := s.swap(layer); err != nil {
		return err
	}
	s.calls++
	return nil
}

func (s *stage) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.idle.Broadcast()
}

func (s *stage) swap(layer pair) error {
	if s.current == layer {
		return nil
	}
	out, in := cmp.Or(s.current, s.frozen()), cmp.Or(layer, s.frozen())
	s.current = layer
	return errors.Join(
		os.Rename(s.paths.project, out.project), os.Rename(in.project, s.paths.project),
		os.Rename(s.paths.home, out.home), os.Rename(in.home, s.paths.home))
}

// discard removes a layer, and puts the frozen folders back if it was in place.
func (s *stage) discard(layer pair) (err error) {
	s.change(func() {
		for s.current == layer && s.calls > 0 {
			s.idle.Wait()
		}
		if s.current == layer {
			err = s.swap(pair{})
		}
	})
	return errors.Join(err, RemoveAll(layer.project), RemoveAll(layer.home))
}

func (s *stage) close() error {
	if s == nil || s.made.path == "" {
		return nil
	}
	return s.made.remove()
}

func (s *Site) launchStaged(ctx context.Context, b *box, v view) error {
	wings, err := s.stage.wings()
	if err != nil {
		return err
	}
	layer := pair{wings.join(filepath.Base(v.folder)), filepath.Join(v.folder, "home")}
	b.onClose(func() error { return s.stage.discard(layer) })
	return s.stage.during(ctx, pair{}, func() error {
		if err := s.copyLayer(ctx, s.stage.paths, layer); err != nil {
			return err
		}
		err := s.launchUnconfined(b, v)
		b.Workspace = staged{b.Workspace, s.stage, layer}
		return err
	})
}

// staged is a layer of None.
type staged struct {
	workspace.Workspace
	stage *stage
	layer pair
}

func inTurn[In, Out any](
	ctx context.Context, w staged, call func(context.Context, In) (Out, error), in In,
) (out Out, err error) {
	err = w.stage.during(ctx, w.layer, func() error {
		out, err = call(ctx, in)
		return err
	})
	return out, err
}

func (w staged) Run(ctx context.Context, command workspace.Command) (workspace.Result, error) {
	return inTurn(ctx, w, w.Workspace.Run, command)
}

func (w staged) Start(ctx context.Context, command workspace.Command) (workspace.Process, error) {
	return inTurn(ctx, w, w.Workspace.Start, command)
}

func (w staged) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	return inTurn(ctx, w, w.Workspace.Open, path)
}

func (w staged) Stat(ctx context.Context, path string) (workspace.FileInfo, error) {
	return inTurn(ctx, w, w.Workspace.Stat, path)
}

func (w staged) ReadDir(ctx context.Context, path string) ([]workspace.FileInfo, error) {
	return inTurn(ctx, w, w.Workspace.ReadDir, path)
}

func (w staged) WriteFile(ctx context.Context, path string, data []byte) error {
	return w.stage.during(ctx, w.layer, func() error { return w.Workspace.WriteFile(ctx, path, data) })
}
