package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// A cache folder holds saved HOMEs, and a link to the newest. A saved HOME never
// changes, and is removed when it is neither the newest nor locked by a reader.
const (
	newestLink = "newest"
	savedHome  = "home"
)

// openCache locks the newest saved HOME. An empty cache gives a zero scratch.
func openCache(dir string) scratch {
	name, err := os.Readlink(filepath.Join(dir, newestLink))
	if err != nil {
		return scratch{}
	}
	saved := scratch{path: resolve(filepath.Join(dir, name))}
	saved.lock, err = lockFolder(saved.path, syscall.LOCK_SH|syscall.LOCK_NB)
	if err != nil || !exists(saved.join(savedHome)) { // replaced and removed meanwhile
		unlock(saved.lock)
		return scratch{}
	}
	return saved
}

// saveCache makes the layers of a HOME the newest. Past limit it empties the
// cache instead, so that what is no longer used does not stay for ever.
func saveCache(ctx context.Context, dir string, layers []string, limit int64) error {
	saved, err := newScratch(dir)
	if err != nil {
		return err
	}
	defer unlock(saved.lock)
	newest := filepath.Join(dir, newestLink)
	if err := flatten(ctx, saved.join(savedHome), layers, linkOrCopy); err != nil {
		return errors.Join(fmt.Errorf("saving the cache: %w", err), saved.remove())
	}
	if size, _ := writtenSince(time.Time{}, saved.path); size > limit {
		if err = os.Remove(newest); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		err = errors.Join(err, saved.remove())
	} else if err = os.Symlink(filepath.Base(saved.path), saved.join(newestLink)); err == nil {
		err = os.Rename(saved.join(newestLink), newest)
	}
	return errors.Join(err, pruneCache(dir))
}

func pruneCache(dir string) error {
	return removeUnused(dir, func(name string) bool {
		newest, _ := os.Readlink(filepath.Join(dir, newestLink))
		return name != newest && exists(dir, name, claimedFile)
	})
}

// linkOrCopy is for frozen files only: both names lead to the same content.
func linkOrCopy(source, target string) error {
	if os.Link(source, target) == nil {
		return nil
	}
	return copyFile(source, target)
}

// CacheSize returns the bytes that a Config.CacheDir takes on disk.
func CacheSize(dir string) int64 {
	size, _ := writtenSince(time.Time{}, dir)
	return size
}

// EmptyCache forgets what a Config.CacheDir holds. A HOME that a Site is reading
// stays until the next call or save.
func EmptyCache(dir string) error {
	if err := os.Remove(filepath.Join(dir, newestLink)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return pruneCache(dir)
}
