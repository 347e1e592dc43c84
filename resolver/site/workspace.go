package site

import (
	"context"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/site/worktree"
)

// Root implements workspace.Workspace.
func (l *Layer) Root() string { return l.site.root }

// Stat implements workspace.Workspace.
func (l *Layer) Stat(ctx context.Context, path string) (workspace.FileInfo, error) {
	w, release, err := l.readable(ctx)
	if err != nil {
		return workspace.FileInfo{}, err
	}
	defer release()
	return w.Stat(ctx, path)
}

// ReadDir implements workspace.Workspace.
func (l *Layer) ReadDir(ctx context.Context, path string) ([]workspace.FileInfo, error) {
	w, release, err := l.readable(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	return w.ReadDir(ctx, path)
}

// Open implements workspace.Workspace.
func (l *Layer) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	w, release, err := l.readable(ctx)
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

// WriteFile implements workspace.Workspace.
func (l *Layer) WriteFile(ctx context.Context, path string, data []byte) error {
	w, err := l.writable(ctx)
	if err != nil {
		return err
	}
	l.note(worktree.Mention{Verb: worktree.Written, Path: strings.TrimPrefix(filepath.Clean(path), l.Root()+"/")})
	return w.WriteFile(ctx, path, data)
}

// Run implements workspace.Workspace.
func (l *Layer) Run(ctx context.Context, command workspace.Command) (workspace.Result, error) {
	w, err := l.writable(ctx)
	if err != nil {
		return workspace.Result{}, err
	}
	if command.Shell == "" {
		return w.Run(ctx, command)
	}
	if err := l.follow(ctx, l.opened.value); err != nil {
		return workspace.Result{}, err
	}
	if err := l.beginSession(ctx, w, command.Shell); err != nil {
		return workspace.Result{}, err
	}
	l.noteScripts(command)
	return w.Run(ctx, command)
}

// beginSession puts what set-up installed on a shell's PATH, once for each set-up.
func (l *Layer) beginSession(ctx context.Context, w workspace.Workspace, shell string) error {
	const nothing = "true"
	script := l.script(nothing)
	last, _ := l.sessions.Swap(shell, script)
	if last == script || script == nothing {
		return nil
	}
	_, err := w.Run(ctx, workspace.Command{Shell: shell, Args: []string{script}})
	return err
}

// script gives a command the environment of the set-up that the open layer has.
func (l *Layer) script(command string) string { return l.opened.value.on.Load().Script(command) }

// Start implements workspace.Workspace.
func (l *Layer) Start(ctx context.Context, command workspace.Command) (workspace.Process, error) {
	w, err := l.writable(ctx)
	if err != nil {
		return nil, err
	}
	l.started.Store(true)
	l.noteScripts(command)
	command.Args = slices.Concat([]string{"bash", "-c", l.script(`exec "$@"`), "bash"}, command.Args)
	return w.Start(ctx, command)
}

// Dial implements workspace.Workspace.
func (l *Layer) Dial(ctx context.Context, port int) (net.Conn, error) {
	w, err := l.writable(ctx)
	if err != nil {
		return nil, err
	}
	return w.Dial(ctx, port)
}
