package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/egress"
)

// Open starts a sandbox that works in place on config.Dir. The hooks and
// configuration of a git repository there are read-only. If Dir is a tracked
// subfolder of a repository, so is the rest of that; the home folder is refused.
// What the sandbox deletes is gone: for a folder that matters, use a Draft.
//
// The workspace also has the method Refused() []egress.Refusal.
func Open(ctx context.Context, config Config) (workspace.Workspace, error) {
	s, err := newShared(config)
	if err != nil {
		return nil, err
	}
	w := &inPlace{shared: s, sessions: map[string]*box{}}
	w.lasting.onClose(s.close)
	w.lasting.onClose(sweepMeanwhile(s.config.ScratchDir))
	w.folder, err = s.newFolder(&w.lasting)
	if err == nil {
		err = s.adoptGitSettings(ctx)
	}
	if err == nil {
		err = w.start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// inPlace is a sandbox on the user's own folder. The user's git may replace its
// configuration meanwhile, which ends the sandbox; another then takes over.
type inPlace struct {
	*shared
	lasting box    // what outlives a restart
	folder  string // holds /tmp

	mu       sync.Mutex
	box      *box
	git      *gitGuard
	sessions map[string]*box // where each shell session last ran
}

func (w *inPlace) start(ctx context.Context) error {
	dir := w.config.Dir
	v := view{folder: w.folder, project: writable(dir, dir), home: writable(w.home, insideHome)}
	w.box, w.git = &box{}, nil
	if w.config.Kind != None && isFolder(dir) {
		if err := w.host.checkProject(dir); err != nil {
			return err
		}
		v.git = guardGit(dir, w.host)
		v = v.forSubfolder(v.git)
		w.box.onClose(v.git.release)
		if err := errors.Join(v.git.err, w.makeHidden()); err != nil {
			return fmt.Errorf("protecting the files of %s: %w", dir, err)
		}
	}
	if err := w.launch(ctx, w.box, v); err != nil {
		return err
	}
	w.git = v.git
	return startServices(ctx, w.box, w.config.Start)
}

// makeHidden makes the hidden folders in the project that do not exist yet,
// since only what exists can be covered.
func (s *shared) makeHidden() (err error) {
	for _, path := range s.config.Hide {
		if path != "" && within(resolve(path), s.config.Dir) && !exists(path) {
			err = errors.Join(err, makeFolders(path))
		}
	}
	return err
}

// current returns the sandbox to use. One that has ended for good stays, and its calls say why.
func (w *inPlace) current(ctx context.Context) (*box, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.box.Workspace == nil {
		return nil, workspace.ErrClosed // a restart failed
	}
	if w.git == nil || !errors.Is(w.box.watchdog.endReason(), errReplaced) {
		return w.box, nil
	}
	_ = w.box.watchdog.process.stop() // waits, so that nothing changes the files once they are judged
	if !w.git.changedHarmlessly() {
		return w.box, nil
	}
	if err := w.box.Close(); err != nil {
		return nil, err
	}
	err := w.start(ctx)
	return w.box, err
}

// Run does not let a shell session go on in a new sandbox as if nothing were lost.
func (w *inPlace) Run(ctx context.Context, command workspace.Command) (workspace.Result, error) {
	b, err := w.current(ctx)
	if err != nil {
		return workspace.Result{}, err
	}
	if w.moved(command.Shell, b) {
		return w.restarted("Not run"), nil
	}
	result, err := b.Run(ctx, command)
	if errors.Is(err, errReplaced) {
		next, failure := w.current(ctx)
		if failure != nil || next == b {
			return result, errors.Join(err, failure)
		}
		w.moved(command.Shell, next)
		return w.restarted("Interrupted"), nil
	}
	return result, err
}

// moved notes where a shell session runs, and reports whether it last ran elsewhere.
func (w *inPlace) moved(session string, b *box) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	last := w.sessions[session]
	w.sessions[session] = b
	return session != "" && last != nil && last != b
}

func (w *inPlace) restarted(what string) workspace.Result {
	note := what + ": the sandbox was restarted, as the user changed git's configuration. Files are as they were. " +
		"Background programs and exported variables are gone, and the shell is in the project's root.\n"
	return workspace.Result{ExitCode: 1, Dir: w.config.Dir, Output: []byte(note)}
}

func inCurrent[In, Out any](
	ctx context.Context, w *inPlace, call func(*box, context.Context, In) (Out, error), in In,
) (out Out, err error) {
	b, err := w.current(ctx)
	if err != nil {
		return out, err
	}
	return call(b, ctx, in)
}

func (w *inPlace) Start(ctx context.Context, command workspace.Command) (workspace.Process, error) {
	return inCurrent(ctx, w, (*box).Start, command)
}

func (w *inPlace) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	return inCurrent(ctx, w, (*box).Open, path)
}

func (w *inPlace) Stat(ctx context.Context, path string) (workspace.FileInfo, error) {
	return inCurrent(ctx, w, (*box).Stat, path)
}

func (w *inPlace) ReadDir(ctx context.Context, path string) ([]workspace.FileInfo, error) {
	return inCurrent(ctx, w, (*box).ReadDir, path)
}

func (w *inPlace) Dial(ctx context.Context, port int) (net.Conn, error) {
	return inCurrent(ctx, w, (*box).Dial, port)
}

func (w *inPlace) WriteFile(ctx context.Context, path string, data []byte) error {
	b, err := w.current(ctx)
	if err != nil {
		return err
	}
	return b.WriteFile(ctx, path, data)
}

func (w *inPlace) Root() string { return w.config.Dir }

func (w *inPlace) Refused() []egress.Refusal { return w.proxy.Refused() }

func (w *inPlace) Close() (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.git = nil
	if w.box != nil {
		err = w.box.Close()
	}
	return errors.Join(err, w.lasting.Close())
}
