package sandbox

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// entryKind is what a path holds. Devices, sockets and pipes count as absent.
type entryKind int

const (
	absent entryKind = iota
	regular
	symlink
	directory
)

func kindOf(path string) entryKind {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return absent
	case info.Mode().IsRegular():
		return regular
	case info.Mode().Type() == fs.ModeSymlink:
		return symlink
	case info.IsDir():
		return directory
	}
	return absent
}

// kindOnHost does not look through a link that has taken the place of a folder.
func kindOnHost(path string) entryKind {
	kind := kindOf(path)
	if kind != absent && throughLink(path) {
		return absent
	}
	return kind
}

func throughLink(path string) bool { return resolve(filepath.Dir(path)) != filepath.Dir(path) }

// digest is the same for two entries that hold the same. It is empty for what is absent.
func digest(path string) string {
	switch kindOf(path) {
	case absent:
		return ""
	case directory:
		return "folder"
	case symlink:
		target, _ := os.Readlink(path)
		return "link " + target
	}
	if staged, ok := digestOfIndex(path); ok {
		return staged
	}
	sum, err := digestOfFile(path)
	if err != nil {
		return "unreadable " + path
	}
	return sum
}

func digestOfFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("%s %x", info.Mode().Perm(), sum.Sum(nil)), err
}

// copyEntry makes a link or an empty folder like source, or gives a regular file to place.
func copyEntry(source, target string, place func(source, target string) error) error {
	info, err := os.Lstat(source)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return place(source, target)
	case info.IsDir():
		if err := makeFolders(target); err != nil {
			return err
		}
		return os.Chmod(target, info.Mode()|0o700)
	case info.Mode().Type() == fs.ModeSymlink:
		link, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return os.Symlink(link, target)
	}
	return nil
}

// put is copyEntry with the folders on the way, and replaces a file in one step.
func put(source, target string, place func(source, target string) error) error {
	if kindOf(source) == directory {
		return copyEntry(source, target, place)
	}
	if err := makeFolders(filepath.Dir(target)); err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(target), ".tmp-"+rand.Text())
	defer os.Remove(temporary)
	if err := copyEntry(source, temporary, place); err != nil {
		return err
	}
	return os.Rename(temporary, target)
}

// giveOwnerOf keeps root from taking over a user's files. Nobody else could.
func giveOwnerOf(model, target string) {
	var info syscall.Stat_t
	if os.Geteuid() == 0 && syscall.Lstat(model, &info) == nil {
		_ = os.Lchown(target, int(info.Uid), int(info.Gid)) // not every file system has owners
	}
}

// writeBelow writes files, given by their path below root.
func writeBelow[Content string | []byte](root string, files map[string]Content) error {
	for name, content := range files {
		file := filepath.Join(root, name)
		if err := makeFolders(filepath.Dir(file)); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// recordVersion comes first in the files of a Draft. They are gob, since JSON would alter names that are not UTF-8.
const recordVersion = 1

func writeRecord(path string, value any) error {
	file, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	encoder := gob.NewEncoder(file)
	if err := errors.Join(encoder.Encode(recordVersion), encoder.Encode(value), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func readRecord[Value any](path string) (value Value, err error) {
	file, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer file.Close()
	decoder := gob.NewDecoder(file)
	var version int
	if err := decoder.Decode(&version); err != nil || version != recordVersion {
		return value, fmt.Errorf("%s is damaged, or was written by a later release", path)
	}
	if err := decoder.Decode(&value); err != nil {
		return value, fmt.Errorf("reading %s: %w", path, err)
	}
	return value, nil
}
