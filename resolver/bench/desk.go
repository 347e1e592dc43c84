package bench

import (
	"context"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
)

// Watch is told what happens at the desk.
type Watch struct {
	// SetupFailed is called before the agent's first command or write.
	SetupFailed func(Failure)
	// Changed is given the agent's files after each call of a watched tool that may
	// have changed them, before the call returns, and now and then between calls.
	Changed func(context.Context, Export) error
}

// Desk returns the agent's workspace. It can be read while set-up still runs;
// the first command or write waits for that to end.
func (b *Bench) Desk(watch Watch) workspace.Workspace {
	b.desk = &desk{bench: b, watch: watch}
	return b.desk
}

type desk struct {
	bench    *Bench
	watch    Watch
	used     atomic.Bool
	sessions sync.Map
	// started is set once a program runs beside the tools.
	started atomic.Bool

	mu       sync.Mutex
	mentions []checkout.Mention
}

func (d *desk) Root() string { return d.bench.root }

// Close does nothing: the bench ends the sandbox, after the export.
func (d *desk) Close() error { return nil }

// writable returns the agent's layer, once there is one.
func (d *desk) writable(ctx context.Context) (workspace.Workspace, error) {
	if err := d.bench.ready.wait(ctx); err != nil {
		return nil, err
	}
	if failure := d.bench.failure; !d.used.Swap(true) && failure != nil {
		d.watch.SetupFailed(*failure)
	}
	return d.bench.layer, nil
}

func (d *desk) note(mentions ...checkout.Mention) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.mentions = append(d.mentions, mentions...)
}

// noteScripts takes each of a command's arguments for a script.
func (d *desk) noteScripts(command workspace.Command) {
	for _, script := range command.Args {
		d.note(checkout.Mentions(script, d.Root())...)
	}
}

func (d *desk) mentioned() []checkout.Mention {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.mentions)
}

// readable returns the set-up's own sandbox while that holds the agent's files,
// and otherwise the agent's layer. Freezing waits until it is released.
func (d *desk) readable(ctx context.Context) (w workspace.Workspace, release func(), err error) {
	b := d.bench
	if err := b.checkedOut.wait(ctx); err != nil {
		return nil, nil, err
	}
	b.baseInUse.RLock()
	if b.base != nil && b.options.Start == b.options.Frozen && b.options.Resume == "" {
		return b.base, sync.OnceFunc(b.baseInUse.RUnlock), nil
	}
	b.baseInUse.RUnlock()
	if err := b.ready.wait(ctx); err != nil {
		return nil, nil, err
	}
	return b.layer, func() {}, nil
}

func (d *desk) Stat(ctx context.Context, path string) (workspace.FileInfo, error) {
	w, release, err := d.readable(ctx)
	if err != nil {
		return workspace.FileInfo{}, err
	}
	defer release()
	return w.Stat(ctx, path)
}

func (d *desk) ReadDir(ctx context.Context, path string) ([]workspace.FileInfo, error) {
	w, release, err := d.readable(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	return w.ReadDir(ctx, path)
}

func (d *desk) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	w, release, err := d.readable(ctx)
	if err != nil {
		return nil, err
	}
	file, err := w.Open(ctx, path)
	if err != nil {
		release()
		return nil, err
	}
	return borrowedFile{file, release}, nil
}

type borrowedFile struct {
	io.ReadCloser
	release func()
}

func (f borrowedFile) Close() error {
	defer f.release()
	return f.ReadCloser.Close()
}

func (d *desk) WriteFile(ctx context.Context, path string, data []byte) error {
	layer, err := d.writable(ctx)
	if err != nil {
		return err
	}
	d.note(checkout.Mention{Verb: checkout.Written, Path: strings.TrimPrefix(filepath.Clean(path), d.Root()+"/")})
	return layer.WriteFile(ctx, path, data)
}

func (d *desk) Run(ctx context.Context, command workspace.Command) (workspace.Result, error) {
	layer, err := d.writable(ctx)
	if err != nil {
		return workspace.Result{}, err
	}
	if command.Shell == "" {
		return layer.Run(ctx, command)
	}
	// Each session starts with what set-up installed on its PATH.
	if _, begun := d.sessions.LoadOrStore(command.Shell, true); !begun && len(d.bench.commands.Path)+len(d.bench.commands.Folders) > 0 {
		if _, err := layer.Run(ctx, workspace.Command{Shell: command.Shell, Args: []string{d.bench.commands.Script("true")}}); err != nil {
			return workspace.Result{}, err
		}
	}
	d.noteScripts(command)
	return layer.Run(ctx, command)
}

func (d *desk) Start(ctx context.Context, command workspace.Command) (workspace.Process, error) {
	layer, err := d.writable(ctx)
	if err != nil {
		return nil, err
	}
	d.started.Store(true)
	d.noteScripts(command)
	command.Args = slices.Concat([]string{"bash", "-c", d.bench.commands.Script(`exec "$@"`), "bash"}, command.Args)
	return layer.Start(ctx, command)
}

func (d *desk) Dial(ctx context.Context, port int) (net.Conn, error) {
	layer, err := d.writable(ctx)
	if err != nil {
		return nil, err
	}
	return layer.Dial(ctx, port)
}
