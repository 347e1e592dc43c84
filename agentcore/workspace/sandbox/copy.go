package sandbox

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// flatten makes at target what an overlay of layers, topmost first, would show.
// It gives each regular file to place, and follows no symbolic link.
func flatten(ctx context.Context, target string, layers []string, place func(source, target string) error) error {
	top, err := os.Lstat(layers[0])
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	switch {
	case top.Mode().IsRegular():
		return place(layers[0], target)
	case top.Mode().Type() == fs.ModeSymlink:
		link, err := os.Readlink(layers[0])
		return errors.Join(err, os.Symlink(link, target))
	case !top.IsDir():
		return nil // a socket, a pipe, or the device that marks a deletion
	}
	children, err := mergedChildren(layers)
	if err = errors.Join(err, os.Mkdir(target, 0o700)); err != nil {
		return err
	}
	for name, versions := range children {
		if err := flatten(ctx, filepath.Join(target, name), versions, place); err != nil {
			return err
		}
	}
	return copyAttributes(top, target)
}

// mergedChildren lists, by name, the versions of each entry of a layered folder.
func mergedChildren(layers []string) (map[string][]string, error) {
	children := map[string][]string{}
	for _, layer := range layers {
		if info, err := os.Lstat(layer); err != nil || !info.IsDir() {
			return children, err
		}
		entries, err := os.ReadDir(layer)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			children[entry.Name()] = append(children[entry.Name()], filepath.Join(layer, entry.Name()))
		}
		var opaque [1]byte
		if _, err := unix.Lgetxattr(layer, "user.overlay.opaque", opaque[:]); err == nil && opaque[0] == 'y' {
			break
		}
	}
	return children, nil
}

// copyFile shares blocks with the source where the file system can.
func copyFile(source, target string) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close(), copyAttributes(info, target))
}

// copyAttributes keeps the time too, by which build tools judge what is stale.
func copyAttributes(info fs.FileInfo, target string) error {
	return errors.Join(os.Chmod(target, info.Mode().Perm()), os.Chtimes(target, info.ModTime(), info.ModTime()))
}
