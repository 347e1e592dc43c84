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
	if !top.IsDir() {
		return copyEntry(layers[0], target, place) // nothing for the device that marks a deletion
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
		if isOpaque(layer) {
			break
		}
	}
	return children, nil
}

// isOpaque reports whether a folder of an overlay's layer hides the ones below it.
func isOpaque(folder string) bool {
	var value [1]byte
	_, err := unix.Lgetxattr(folder, "user.overlay.opaque", value[:])
	return err == nil && value[0] == 'y'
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
