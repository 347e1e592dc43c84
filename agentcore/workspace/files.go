package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// ErrTooLarge is the error of ReadFile for a file past its limit.
var ErrTooLarge = errors.New("the file is too large")

var errNotRegular = errors.New("not a regular file")

// ReadFile returns a file of at most limit bytes from any workspace.
func ReadFile(ctx context.Context, w Workspace, path string, limit int64) ([]byte, error) {
	file, err := w.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s: %w (the limit is %d bytes)", path, ErrTooLarge, limit)
	}
	return data, nil
}

// Abs returns the clean, absolute form of a path that may be relative to root.
func Abs(root, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(root, path)
}

// Open implements Workspace.
func (l *Local) Open(_ context.Context, path string) (io.ReadCloser, error) {
	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	file, err := os.OpenFile(Abs(l.root, path), os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: file.Name(), Err: errNotRegular}
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// WriteFile implements Workspace. A symbolic link stays, and its target is written.
func (l *Local) WriteFile(_ context.Context, path string, data []byte) error {
	path, err := followLinks(Abs(l.root, path))
	if err != nil {
		return err
	}
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	case err == nil && !old.Mode().IsRegular():
		err = errNotRegular
	}
	if err == nil {
		err = replaceFile(path, data, old)
	}
	if err != nil {
		if cause := errors.Unwrap(err); cause != nil {
			err = cause // without the name of the temporary file
		}
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	return nil
}

// followLinks also follows a link whose target does not exist yet.
func followLinks(path string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		folder, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			return "", err
		}
		path = Abs(folder, target)
	}
	return "", &fs.PathError{Op: "write", Path: path, Err: syscall.ELOOP}
}

func replaceFile(path string, data []byte, old fs.FileInfo) error {
	temporary := filepath.Join(filepath.Dir(path), ".tmp-"+rand.Text())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old != nil {
		if owner, ok := old.Sys().(*syscall.Stat_t); ok {
			_ = file.Chown(int(owner.Uid), int(owner.Gid)) // only root may give a file away
		}
		err = file.Chmod(old.Mode())
	}
	if err == nil {
		_, err = file.Write(data)
	}
	closeErr := file.Close()
	if err == nil {
		err = closeErr
	}
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		os.Remove(file.Name())
	}
	return err
}

// Stat implements Workspace.
func (l *Local) Stat(_ context.Context, path string) (FileInfo, error) {
	info, err := os.Stat(Abs(l.root, path))
	if err != nil {
		return FileInfo{}, err
	}
	return describe(info), nil
}

// ReadDir implements Workspace.
func (l *Local) ReadDir(_ context.Context, path string) ([]FileInfo, error) {
	entries, err := os.ReadDir(Abs(l.root, path))
	if err != nil {
		return nil, err
	}
	infos := make([]FileInfo, 0, len(entries))
	for _, entry := range entries {
		info, err := entry.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		infos = append(infos, describe(info))
	}
	return infos, nil
}

func describe(info fs.FileInfo) FileInfo {
	return FileInfo{Name: info.Name(), Size: info.Size(), Mode: info.Mode()}
}

func checkFolder(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder", path)
	}
	return err
}
