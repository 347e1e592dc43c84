package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sync/errgroup"
)

const attributesFile = ".gitattributes"

// CheckoutOptions describes a work tree.
type CheckoutOptions struct { //nolint:revive // named after Repository.Checkout; Options belongs to Open
	// Dir is a new or empty folder. The caller removes it.
	Dir    string
	Commit string
	// Trusted is the commit (of the default branch, say) whose .gitmodules
	// lists the URLs that submodules may have. Without it none is fetched, for
	// a stranger's commit could name any repository that the token can read.
	Trusted string
}

// Worktree is an ephemeral checkout with a .git of its own, which holds no
// credentials and no remote. Its methods reach the files only through a
// workspace, in which [Repository.Dir] must be readable.
type Worktree struct {
	// Missing names the LFS files that stayed pointers and the submodules that stayed empty.
	Missing []Omission

	repo   *Repository
	dir    string
	commit string
	tree   plumbing.Hash
	// frozen is a folder in the bare repository with the index as it was checked
	// out, and a stamp that no checked-out file is newer than.
	frozen string
	setup  setupState
}

// Checkout makes a work tree at a fetched commit.
func (r *Repository) Checkout(ctx context.Context, options CheckoutOptions) (*Worktree, error) {
	commit, err := r.Commit(options.Commit)
	if err != nil {
		return nil, err
	}
	if options.Dir, err = makeEmptyDir(options.Dir); err != nil {
		return nil, err
	}
	w := &Worktree{repo: r, dir: options.Dir, commit: options.Commit, tree: plumbing.NewHash(commit.Tree)}
	if w.Missing, err = r.populate(ctx, options, 0); err == nil {
		err = w.freeze()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("check out %s: %w", options.Commit, err), os.RemoveAll(w.dir))
	}
	return w, nil
}

// populate fills a folder that no code of the repository has run in yet.
func (r *Repository) populate(ctx context.Context, options CheckoutOptions, depth int) ([]Omission, error) {
	tree, err := r.objects.treeOf(options.Commit)
	if err != nil {
		return nil, err
	}
	var files edits
	var missing []Omission
	var group errgroup.Group
	group.Go(func() error { return r.initWorktree(ctx, options) })
	group.Go(func() (err error) {
		if files, err = r.objects.difference(plumbing.ZeroHash, tree); err != nil {
			return err
		}
		lfs, err := r.objects.usesLFS(files)
		if lfs && err == nil {
			missing, err = r.downloadLFS(ctx, files)
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	checkout := gitCommand{
		dir: options.Dir, args: []string{"read-tree", "--reset", "-u", options.Commit},
		settings: []setting{{"checkout.workers", "0"}},
	}
	if _, err := checkout.run(ctx); err != nil {
		return nil, err
	}
	empty, err := r.populateSubmodules(ctx, options, files, depth)
	return append(missing, empty...), err
}

func (r *Repository) initWorktree(ctx context.Context, options CheckoutOptions) error {
	const branch = "work"
	if _, err := initCommand(options.Dir, "--initial-branch="+branch).run(ctx); err != nil {
		return err
	}
	gitDir := filepath.Join(options.Dir, ".git")
	config, err := os.ReadFile(filepath.Join(gitDir, "config"))
	if err != nil {
		return err
	}
	for name, content := range map[string]string{
		"config":                  string(config) + r.worktreeConfig(),
		"objects/info/alternates": filepath.Join(r.dir, "objects") + "\n",
		"info/exclude":            "",
		"hooks/.keep":             "", // tools that install hooks expect the folder
		BranchRef(branch):         options.Commit + "\n",
	} {
		path := filepath.Join(gitDir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	return copyShallowList(r.dir, gitDir)
}

// worktreeConfig makes git quick in a layer, where inodes and owners differ, and lets it commit.
func (r *Repository) worktreeConfig() string {
	filter := "sh '" + strings.ReplaceAll(filepath.Join(r.dir, lfsFilterFile), "'", `'\''`) + "'"
	filter = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(filter)
	return fmt.Sprintf(`[core]
	checkStat = minimal
[gc]
	auto = 0
[user]
	name = resolver
	email = resolver@localhost
[filter "lfs"]
	clean = "%[1]s clean"
	smudge = "%[1]s smudge"
	required = true
`, filter)
}

func (w *Worktree) freeze() (err error) {
	if w.frozen, err = os.MkdirTemp(w.repo.dir, "frozen-"); err != nil {
		return err
	}
	return errors.Join(
		os.Chmod(w.frozen, 0o755),
		copyFile(filepath.Join(w.dir, ".git", "index"), filepath.Join(w.frozen, "index")),
		os.WriteFile(filepath.Join(w.frozen, "config"), []byte(w.repo.worktreeConfig()), 0o644),
		stamp(filepath.Join(w.frozen, "stamp")),
	)
}

// stamp makes a file, and waits for the file system's coarse clock to pass its
// time, so that every later write is newer.
func stamp(path string) error {
	touch := func(path string) (time.Time, error) {
		if err := os.WriteFile(path, []byte("\n"), 0o644); err != nil {
			return time.Time{}, err
		}
		info, err := os.Stat(path)
		if err != nil {
			return time.Time{}, err
		}
		return info.ModTime(), nil
	}
	stamped, err := touch(path)
	for deadline := time.Now().Add(3 * time.Second); err == nil && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		var now time.Time
		if now, err = touch(path + ".later"); now.After(stamped) {
			return nil
		}
	}
	return cmp.Or(err, fmt.Errorf("the clock of the file system at %s stands still", filepath.Dir(path)))
}
