package git

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// MaxFileSize is the largest file that is read or exported. It is GitHub's limit too.
const MaxFileSize = 100 << 20

// FS returns the files of a commit or tree, read on demand from git's objects.
// A symbolic link is followed only while it stays in the tree; one that leaves
// it does not exist. A submodule is an empty folder and an LFS file is its pointer.
func (r *Repository) FS(id string) (fs.FS, error) {
	tree, err := r.objects.TreeOf(id)
	if err != nil {
		return nil, err
	}
	return treeFS{r.objects, tree}, nil
}

type treeFS struct {
	objects *Objects
	root    plumbing.Hash
}

func (t treeFS) Open(name string) (fs.File, error) {
	info, err := t.find(name, true)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		entries, err := info.list()
		return &treeFolder{info, entries}, err
	}
	if info.Size() > MaxFileSize {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fmt.Errorf("larger than %d MiB", MaxFileSize>>20)}
	}
	content, err := t.objects.Open(info.node.ID)
	return treeFile{content, info}, err
}

func (t treeFS) Stat(name string) (fs.FileInfo, error)  { return t.find(name, true) }
func (t treeFS) Lstat(name string) (fs.FileInfo, error) { return t.find(name, false) }

func (t treeFS) ReadLink(name string) (string, error) {
	info, err := t.find(name, false)
	if err != nil {
		return "", err
	}
	if !info.node.IsLink() {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, err := t.objects.Blob(info.node.ID)
	return string(target), err
}

func (t treeFS) find(name string, follow bool) (treeInfo, error) {
	// Git's names are bytes, so those that are not UTF-8 stay reachable.
	if !fs.ValidPath(strings.ToValidUTF8(name, "_")) {
		return treeInfo{}, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	followed, last := name, ""
	if !follow && name != "." {
		followed, last = path.Split(name)
	}
	found, err := t.objects.Resolve(t.root, followed)
	if err == nil && last != "" {
		if !found.Node.IsDir() {
			found.Node = Node{}
		}
		found.Node, err = t.objects.child(found.Node.ID, last)
	}
	if err == nil && !found.Node.Exists() {
		err = fs.ErrNotExist
	}
	if err != nil {
		return treeInfo{}, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return treeInfo{t.objects, path.Base(name), found.Node}, nil
}

// treeInfo is an fs.FileInfo that reads a size only when asked.
type treeInfo struct {
	objects *Objects
	name    string
	node    Node
}

func (i treeInfo) Name() string       { return i.name }
func (i treeInfo) IsDir() bool        { return !i.node.IsBlob() }
func (i treeInfo) ModTime() time.Time { return time.Time{} }
func (i treeInfo) Sys() any           { return nil }

func (i treeInfo) Size() int64 {
	if i.IsDir() {
		return 0
	}
	size, _ := i.objects.size(i.node.ID) // a missing object is reported by Open
	return size
}

func (i treeInfo) Mode() fs.FileMode {
	switch {
	case i.IsDir():
		return fs.ModeDir | 0o755
	case i.node.IsLink():
		return fs.ModeSymlink | 0o777
	case i.node.Mode == filemode.Executable:
		return 0o755
	}
	return 0o644
}

func (i treeInfo) list() ([]fs.DirEntry, error) {
	if i.node.IsGitlink() {
		return nil, nil
	}
	entries, err := i.objects.Entries(i.node.ID)
	list := make([]fs.DirEntry, len(entries))
	for n, entry := range entries {
		list[n] = fs.FileInfoToDirEntry(treeInfo{i.objects, entry.Name, Node{entry.Mode, entry.Hash}})
	}
	return list, err
}

type treeFile struct {
	io.ReadCloser
	info treeInfo
}

func (f treeFile) Stat() (fs.FileInfo, error) { return f.info, nil }

type treeFolder struct {
	info   treeInfo
	unread []fs.DirEntry
}

func (f *treeFolder) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *treeFolder) Close() error               { return nil }

func (f *treeFolder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.info.name, Err: errors.New("is a folder")}
}

func (f *treeFolder) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.unread) {
		n = len(f.unread)
	}
	batch := slices.Clip(f.unread[:n])
	f.unread = f.unread[n:]
	return batch, nil
}
