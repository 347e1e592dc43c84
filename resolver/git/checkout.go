package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sync/errgroup"
)

// CheckoutOptions describes a work tree.
type CheckoutOptions struct {
	// Dir is a new or empty folder. The caller removes it.
	Dir    string
	Commit string
	// Trusted is the commit (of the default branch, say) whose .gitmodules
	// lists the URLs that submodules may have. Without it none is fetched, for
	// a stranger's commit could name any repository that the token can read.
	Trusted string
}

// Missing is an LFS file that stayed a pointer, or a submodule that stayed empty.
type Missing struct{ Path, Reason string }

// Checkout fills a folder with a fetched commit, its LFS files and its submodules.
// The folder gets a .git of its own, which borrows this repository's objects.
func (r *Repository) Checkout(ctx context.Context, options CheckoutOptions) ([]Missing, error) {
	dir, err := makeEmptyDir(options.Dir)
	if err != nil {
		return nil, err
	}
	options.Dir = dir
	missing, err := r.populate(ctx, options, 0)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("check out %s: %w", options.Commit, err), os.RemoveAll(dir))
	}
	return missing, nil
}

// populate fills a folder that no code of the repository has run in yet.
func (r *Repository) populate(ctx context.Context, options CheckoutOptions, depth int) ([]Missing, error) {
	tree, err := r.objects.TreeOf(options.Commit)
	if err != nil {
		return nil, err
	}
	var files Edits
	var missing []Missing
	var group errgroup.Group
	group.Go(func() error { return r.initWorktree(ctx, options) })
	group.Go(func() (err error) {
		files, err = r.objects.difference(plumbing.ZeroHash, tree)
		if err != nil {
			return err
		}
		lfs, err := r.objects.usesLFS(files)
		if lfs && err == nil {
			missing, err = r.DownloadLFS(ctx, files)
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
	err = writeFiles(gitDir, map[string]string{
		"config":                  string(config) + r.WorktreeConfig(),
		"objects/info/alternates": filepath.Join(r.dir, "objects") + "\n",
		"info/exclude":            "",
		"hooks/.keep":             "", // tools that install hooks expect the folder
		BranchRef(branch):         options.Commit + "\n",
	})
	if err != nil {
		return err
	}
	return copyShallowList(r.dir, gitDir)
}

func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// WorktreeConfig makes git quick in a layer, where inodes and owners differ, and lets it commit.
func (r *Repository) WorktreeConfig() string {
	filter := "sh '" + strings.ReplaceAll(filepath.Join(r.dir, lfsFilterFile), "'", `'\''`) + "'"
	filter = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(filter)
	var frugal string
	for _, s := range frugalSettings {
		frugal += fmt.Sprintf("\t%s = %s\n", strings.TrimPrefix(s.key, "core."), s.value)
	}
	return fmt.Sprintf(`[core]
%[2]s	checkStat = minimal
[gc]
	auto = 0
[user]
	name = resolver
	email = resolver@localhost
[filter "lfs"]
	clean = "%[1]s clean"
	smudge = "%[1]s smudge"
	required = true
`, filter, frugal)
}
