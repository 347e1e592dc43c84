package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/gofrs/flock"
)

// placeholderTime is the modification time by which any run knows a placeholder,
// also one that a killed run left.
const placeholderTime = 987_654_320

// placeholders are files and folders made in the user's project, because only
// what exists can be made read-only. Each is locked while a sandbox needs it,
// and the last one to close removes it.
type placeholders struct{ locks []*flock.Flock }

// placeholder is a folder, or a file with the content.
type placeholder struct {
	path, content string
	folder        bool
}

// hold makes what is wanted, if it is missing.
func (p *placeholders) hold(wanted placeholder) error {
	attempt := func() (struct{}, error) {
		if err := wanted.make(); err != nil {
			return struct{}{}, err
		}
		return struct{}{}, p.lock(wanted.path)
	}
	// Another run may be removing it just now.
	atOnce := backoff.WithBackOff(&backoff.ZeroBackOff{})
	_, err := backoff.Retry(context.Background(), attempt, atOnce, backoff.WithMaxTries(3))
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
	lock := lockOn(path)
	if err := lock.RLock(); err != nil {
		return err
	}
	p.locks = append(p.locks, lock)
	if !isInPlace(lock, path) {
		return os.ErrNotExist
	}
	return nil
}

func (p placeholder) make() error {
	var missing []string
	for step := p.path; !exists(step); step = filepath.Dir(step) {
		missing = append(missing, step)
	}
	if len(missing) == 0 {
		return nil
	}
	err := makeFolders(filepath.Dir(p.path))
	if p.folder {
		err = errors.Join(err, makeFolders(p.path))
	} else { // in one step, since git gives up on an empty commondir
		temporary := p.path + "." + rand.Text()
		err = errors.Join(err, os.WriteFile(temporary, []byte(p.content), 0o644), os.Rename(temporary, p.path))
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
		last, _ := lock.TryLock()
		if unused && last && isInPlace(lock, lock.Path()) {
			_ = os.Remove(lock.Path()) // a folder with something in it stays
		}
		lock.Close()
	}
}

// isInPlace reports whether an open file is still the one at its path.
func isInPlace(file interface{ Stat() (os.FileInfo, error) }, path string) bool {
	opened, _ := file.Stat()
	now, _ := os.Lstat(path)
	return os.SameFile(opened, now)
}
