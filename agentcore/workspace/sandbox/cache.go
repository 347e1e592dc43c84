package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
	path := resolve(filepath.Join(dir, name))
	saved := scratch{path, lockOn(path)}
	locked, _ := saved.lock.TryRLock()
	if !locked || !exists(saved.join(savedHome)) { // replaced and removed meanwhile
		saved.lock.Close()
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
	defer saved.lock.Close()
	if err := flatten(ctx, saved.join(savedHome), layers, linkOrCopy); err != nil {
		return errors.Join(fmt.Errorf("saving the cache: %w", err), saved.remove())
	}
	if CacheSize(saved.path) > limit {
		return errors.Join(saved.remove(), EmptyCache(dir))
	}
	if err := os.Symlink(filepath.Base(saved.path), saved.join(newestLink)); err != nil {
		return err
	}
	if err := os.Rename(saved.join(newestLink), filepath.Join(dir, newestLink)); err != nil {
		return err
	}
	return removeOldHomes(dir)
}

func removeOldHomes(dir string) error {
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

// CacheSize returns the bytes that a folder, such as a Config.CacheDir, takes on disk.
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
	return removeOldHomes(dir)
}

// PruneCaches keeps the most recently changed folders that fit in maxBytes, of
// those that match a pattern within dir. It gives the others to remove, which
// for a Config.CacheDir is EmptyCache.
func PruneCaches(dir, pattern string, maxBytes int64, remove func(folder string) error) error {
	names, err := fs.Glob(os.DirFS(dir), pattern)
	changed := map[string]time.Time{}
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil {
			changed[name] = info.ModTime()
		}
	}
	slices.SortFunc(names, func(a, b string) int { return changed[b].Compare(changed[a]) })
	for _, name := range names {
		folder := filepath.Join(dir, name)
		if size := CacheSize(folder); size <= maxBytes {
			maxBytes -= size
		} else {
			err = errors.Join(err, remove(folder))
		}
	}
	return err
}
