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

// turns gives layers the same paths without mounts, one at a time. A layer's
// folders move to those paths for a call, and stay until another's are needed.
// Each is known by the place where it waits otherwise.
type turns struct {
	paths pair
	// storage lies beside the checkout, since a folder only moves within a disk.
	storage func() (scratch, error)
	made    scratch

	mu      sync.Mutex
	idle    *sync.Cond
	current pair // zero for the frozen folders
	calls   int
}

func newTurns(project, home string) *turns {
	s := &turns{paths: pair{project, home}}
	s.idle = sync.NewCond(&s.mu)
	s.storage = sync.OnceValues(func() (made scratch, err error) {
		s.made, err = newScratch(filepath.Dir(project))
		return s.made, err
	})
	return s
}

func (s *turns) frozen() pair { return pair{s.made.join("frozen"), s.paths.home + "-frozen"} }

// during runs call while a layer's folders, or the frozen ones, are in place.
func (s *turns) during(ctx context.Context, layer pair, call func() error) error {
	if err := s.enter(ctx, layer); err != nil {
		return err
	}
	defer s.leave()
	return call()
}

func (s *turns) leave() { s.change(func() { s.calls-- }) }

func (s *turns) enter(ctx context.Context, layer pair) error {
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

func (s *turns) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.idle.Broadcast()
}

func (s *turns) swap(layer pair) error {
	if s.current == layer {
		return nil
	}
	out, in := cmp.Or(s.current, s.frozen()), cmp.Or(layer, s.frozen())
	s.current = layer
	return errors.Join(
		os.Rename(s.paths.project, out.project), os.Rename(in.project, s.paths.project),
		os.Rename(s.paths.home, out.home), os.Rename(in.home, s.paths.home))
}

// withdraw puts the frozen folders back if the layer is in place.
func (s *turns) withdraw(layer pair) (err error) {
	s.change(func() {
		for s.current == layer && s.calls > 0 {
			s.idle.Wait()
		}
		if s.current == layer {
			err = s.swap(pair{})
		}
	})
	return err
}

func (s *turns) close() error {
	if s == nil || s.made.path == "" {
		return nil
	}
	return s.made.remove()
}

func (s *Site) launchInTurn(ctx context.Context, b *box, v view, below stack, into *Snapshot) error {
	storage, err := s.turns.storage()
	if err != nil {
		return err
	}
	layer := pair{storage.join(filepath.Base(v.folder)), filepath.Join(v.folder, "home")}
	b.onClose(func() error { return errors.Join(RemoveAll(layer.project), RemoveAll(layer.home)) })
	b.onClose(func() error { return into.take(layer, pair{layer.project + "-project", v.folder + "-home"}, true) })
	b.onClose(func() error { return s.turns.withdraw(layer) })
	return s.turns.during(ctx, pair{}, func() error {
		if err := copyLayer(ctx, below, layer); err != nil {
			return err
		}
		err := s.launchUnconfined(b, v)
		b.Workspace = unconfinedLayer{b.Workspace, s.turns, layer}
		return err
	})
}

// unconfinedLayer is a layer of None.
type unconfinedLayer struct {
	workspace.Workspace
	turns *turns
	layer pair
}

func inTurn[In, Out any](
	ctx context.Context, w unconfinedLayer, call func(context.Context, In) (Out, error), in In,
) (out Out, err error) {
	err = w.turns.during(ctx, w.layer, func() error {
		out, err = call(ctx, in)
		return err
	})
	return out, err
}

func (w unconfinedLayer) Run(ctx context.Context, command workspace.Command) (workspace.Result, error) {
	return inTurn(ctx, w, w.Workspace.Run, command)
}

// Start keeps the layer in place until a program with a Timeout is closed. One
// without may run for ever, and so must do with the files that it finds.
func (w unconfinedLayer) Start(ctx context.Context, command workspace.Command) (workspace.Process, error) {
	if command.Timeout == 0 {
		return inTurn(ctx, w, w.Workspace.Start, command)
	}
	if err := w.turns.enter(ctx, w.layer); err != nil {
		return nil, err
	}
	process, err := w.Workspace.Start(ctx, command)
	if err != nil {
		w.turns.leave()
		return nil, err
	}
	return processInTurn{process, sync.OnceFunc(w.turns.leave)}, nil
}

type processInTurn struct {
	workspace.Process
	leave func()
}

func (p processInTurn) Close() error {
	defer p.leave()
	return p.Process.Close()
}

func (w unconfinedLayer) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	return inTurn(ctx, w, w.Workspace.Open, path)
}

func (w unconfinedLayer) Stat(ctx context.Context, path string) (workspace.FileInfo, error) {
	return inTurn(ctx, w, w.Workspace.Stat, path)
}

func (w unconfinedLayer) ReadDir(ctx context.Context, path string) ([]workspace.FileInfo, error) {
	return inTurn(ctx, w, w.Workspace.ReadDir, path)
}

func (w unconfinedLayer) WriteFile(ctx context.Context, path string, data []byte) error {
	return w.turns.during(ctx, w.layer, func() error { return w.Workspace.WriteFile(ctx, path, data) })
}
