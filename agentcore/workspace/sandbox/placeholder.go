package sandbox

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// placeholderTime is the modification time by which any run knows a placeholder,
// also one that a killed run left.
const placeholderTime = 987_654_320

// placeholders are files and folders made in the user's project, because only
// what exists can be made read-only. Each is locked while a sandbox needs it,
// and the last one to close removes it.
type placeholders struct{ locks []*os.File }

// placeholder is a folder, or a file with the content.
type placeholder struct {
	path, content string
	folder        bool
}

// hold makes what is wanted, if it is missing.
func (p *placeholders) hold(wanted placeholder) (err error) {
	for range 3 { // another run may be removing it just now
		if err = makePlaceholder(wanted.path, wanted.folder, wanted.content); err == nil {
			err = p.lock(wanted.path)
		}
		if !errors.Is(err, os.ErrNotExist) {
			break
		}
	}
	return err
}

// lock takes path, and the folders made for it, if they are placeholders.
func (p *placeholders) lock(path string) error {
	if info, err := os.Lstat(path); err != nil || info.ModTime().Unix() != placeholderTime {
		return err
	}
	if err := p.lock(filepath.Dir(path)); err != nil {
		return err
	}
	lock, err := lockFolder(path, syscall.LOCK_SH)
	if err != nil {
		return err
	}
	if p.locks = append(p.locks, lock); !isInPlace(lock) {
		return os.ErrNotExist
	}
	return nil
}

func makePlaceholder(path string, folder bool, content string) error {
	var missing []string
	for step := path; !exists(step); step = filepath.Dir(step) {
		missing = append(missing, step)
	}
	if len(missing) == 0 {
		return nil
	}
	err := makeFolders(filepath.Dir(path))
	if folder {
		err = errors.Join(err, makeFolders(path))
	} else { // in one step, since git gives up on an empty commondir
		draft := path + "." + rand.Text()
		err = errors.Join(err, os.WriteFile(draft, []byte(content), 0o644), os.Rename(draft, path))
	}
	for _, made := range missing {
		err = errors.Join(err, os.Chtimes(made, time.Time{}, time.Unix(placeholderTime, 0)))
	}
	return err
}

// release removes those that no other sandbox needs and nobody has put to use.
func (p *placeholders) release() {
	for _, lock := range slices.Backward(p.locks) {
		info, err := lock.Stat()
		unused := err == nil && (info.IsDir() || info.ModTime().Unix() == placeholderTime)
		if unused && syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil && isInPlace(lock) {
			_ = os.Remove(lock.Name()) // a folder with something in it stays
		}
		unlock(lock)
	}
}

// isInPlace reports whether an open file is still the one at its path.
func isInPlace(file *os.File) bool {
	opened, _ := file.Stat()
	now, _ := os.Lstat(file.Name())
	return os.SameFile(opened, now)
}
