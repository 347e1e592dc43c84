package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
)

const (
	// Past maxMirrorPacks a run starts cold, and its one pack becomes the mirror.
	maxMirrorPacks = 48
	maxMirrorTips  = 16
	mirrorLockWait = 5 * time.Second
	mirrorTipsFile = "tips"
	packFolder     = "objects/pack"
)

// mirror keeps the packs that earlier runs fetched from one URL. A run links
// them into its own repository and then asks the server for the rest, so git
// never runs in a mirror and removing one harms no run. It is a cache: when it
// fails, a run starts cold.
type mirror struct{ root, dir string }

func newMirror(root, url string) *mirror {
	return &mirror{root, filepath.Join(root, fmt.Sprintf("%x.mirror", sha256.Sum256([]byte(url))))}
}

// seed fills a new repository and returns the commits that it then has.
func (m *mirror) seed(ctx context.Context, objects *Objects) []string {
	gitDir := objects.dir
	unlock, err := lockMirrors(ctx, m.root, (*flock.Flock).TryRLockContext)
	if err != nil {
		return nil
	}
	defer unlock()
	list, err := os.ReadFile(filepath.Join(m.dir, mirrorTipsFile))
	if err != nil || len(packsIn(m.dir)) > maxMirrorPacks {
		return nil
	}
	tips := strings.Fields(string(list))
	var refs strings.Builder
	for i, tip := range tips {
		fmt.Fprintf(&refs, "%s refs/mirror/%d\n", tip, i)
	}
	err = linkHistory(m.dir, gitDir)
	if err == nil {
		err = os.WriteFile(filepath.Join(gitDir, "packed-refs"), []byte(refs.String()), 0o644)
	}
	if err != nil || objects.require(tips...) != nil {
		defer objects.reload()
		for _, name := range []string{packFolder, "shallow", "packed-refs"} {
			_ = os.RemoveAll(filepath.Join(gitDir, name))
		}
		return nil
	}
	now := time.Now()
	_ = os.Chtimes(m.dir, now, now) // PruneMirrors goes by this time
	return tips
}

// updateMirror offers what was fetched to later runs. That ends once this run has
// written an object: a later fetch could lean on it, and no mirror may hold it.
func (r *Repository) updateMirror(ctx context.Context, fetched map[string]string) {
	if r.mirror == nil || r.objects.written() {
		return
	}
	known := len(r.tips)
	for _, id := range fetched {
		if !slices.Contains(r.tips, id) {
			r.tips = append(r.tips, id)
		}
	}
	if len(r.tips) > known {
		_ = r.mirror.replace(ctx, r.dir, r.tips[max(0, len(r.tips)-maxMirrorTips):])
	}
}

// retireMirror must come before a pack of the run's own objects is written.
// It waits for an update under way, which would take that pack too.
func (r *Repository) retireMirror() {
	r.fetching.Lock()
	defer r.fetching.Unlock()
	r.objects.markWritten()
}

func (m *mirror) replace(ctx context.Context, gitDir string, tips []string) error {
	unlock, err := lockMirrors(ctx, m.root, (*flock.Flock).TryLockContext)
	if err != nil {
		return err
	}
	defer unlock()
	if err := removeMirror(m.dir); err != nil {
		return err
	}
	if err := linkHistory(gitDir, m.dir); err != nil {
		return err
	}
	// The list of tips comes last and at once: without it a mirror counts as absent.
	return writeAtomically(filepath.Join(m.dir, mirrorTipsFile), func(w io.Writer) error {
		_, err := io.WriteString(w, strings.Join(tips, "\n"))
		return err
	})
}

func removeMirror(dir string) error {
	if err := os.RemoveAll(filepath.Join(dir, mirrorTipsFile)); err != nil {
		return err
	}
	return os.RemoveAll(dir)
}

// packsIn lists complete packs, without their extension.
func packsIn(gitDir string) []string {
	entries, _ := os.ReadDir(filepath.Join(gitDir, packFolder))
	var packs []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".idx"); ok {
			packs = append(packs, filepath.Join(packFolder, name))
		}
	}
	return packs
}

func linkHistory(from, to string) error {
	if err := os.MkdirAll(filepath.Join(to, packFolder), 0o755); err != nil {
		return err
	}
	for _, pack := range packsIn(from) {
		for _, name := range []string{pack + ".pack", pack + ".idx"} {
			if err := linkOrCopy(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
				return err
			}
		}
	}
	return copyShallowList(from, to)
}

// lockMirrors locks the whole folder, which is only ever held to make or drop links.
func lockMirrors(ctx context.Context, root string, take lockMethod) (unlock func(), err error) {
	if err := os.MkdirAll(root, 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, mirrorLockWait)
	defer cancel()
	lock := flock.New(filepath.Join(root, "lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	if _, err := take(lock, ctx, 2*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock the mirrors in %s: %w", root, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// lockMethod takes a shared or an exclusive lock.
type lockMethod func(*flock.Flock, context.Context, time.Duration) (bool, error)

// PruneMirrors removes the least recently used mirrors in dir until the rest
// take at most maxBytes. Runs in progress are not affected.
func PruneMirrors(ctx context.Context, dir string, maxBytes int64) error {
	unlock, err := lockMirrors(ctx, dir, (*flock.Flock).TryLockContext)
	if err != nil {
		return err
	}
	defer unlock()
	return sandbox.PruneCaches(dir, "*.mirror", maxBytes, removeMirror)
}
