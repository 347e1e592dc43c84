package skill

import (
	"context"
	"io"
	"io/fs"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

func (s Spec) source(ctx context.Context, w workspace.Workspace) fs.FS {
	if s.Files != nil {
		return s.Files
	}
	return workspaceFS{ctx, w}
}

// workspaceFS reads a workspace's files for the length of one call.
type workspaceFS struct {
	ctx context.Context
	w   workspace.Workspace
}

func (f workspaceFS) Stat(name string) (fs.FileInfo, error) {
	if !fs.ValidPath(name) {
		return nil, fs.ErrInvalid
	}
	info, err := f.w.Stat(f.ctx, name)
	return fileInfo{info}, err
}

func (f workspaceFS) Open(name string) (fs.File, error) {
	info, err := f.Stat(name)
	if err != nil {
		return nil, err
	}
	content, err := f.w.Open(f.ctx, name)
	return file{content, info}, err
}

type file struct {
	io.ReadCloser
	info fs.FileInfo
}

func (f file) Stat() (fs.FileInfo, error) { return f.info, nil }

type fileInfo struct{ of workspace.FileInfo }

func (i fileInfo) Name() string       { return i.of.Name }
func (i fileInfo) Size() int64        { return i.of.Size }
func (i fileInfo) Mode() fs.FileMode  { return i.of.Mode }
func (i fileInfo) IsDir() bool        { return i.of.Mode.IsDir() }
func (i fileInfo) ModTime() time.Time { return time.Time{} }
func (i fileInfo) Sys() any           { return nil }
