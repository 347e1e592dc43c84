package git_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/git/diff"
	"github.com/issueresolver/issue-resolver/resolver/site/worktree"
)

// BenchmarkGoSource uses GOROOT/src as a repository. Compare Cold and Warm with Clone.
func BenchmarkGoSource(b *testing.B) {
	u, base := gittest.GoSource(b)
	url := "file://" + u.Dir
	ctx := b.Context()

	// Nothing is removed until the end: after many deletions ext4 creates files slowly.
	scratch := b.TempDir()
	timed := func(b *testing.B, work func(dir string)) {
		for b.Loop() {
			work(gittest.Must(os.MkdirTemp(scratch, "")))
		}
	}
	start := func(mirrors string) func(string) {
		return func(dir string) {
			repo := gittest.Must(git.Open(ctx, git.Options{Dir: filepath.Join(dir, "bare"), URL: url, Mirrors: mirrors}))
			head := gittest.Must(repo.Fetch(ctx, git.BranchRef("main"), git.BranchRef("resolver/issue-1")))[git.BranchRef("main")]
			gittest.Must(worktree.New(ctx, repo, git.CheckoutOptions{Dir: filepath.Join(dir, "work"), Commit: head}))
		}
	}
	b.Run("Clone", func(b *testing.B) {
		timed(b, func(dir string) { gittest.Sh(b, dir, "git clone -q --depth 1 "+url+" .") })
	})
	b.Run("Cold", func(b *testing.B) { timed(b, start("")) })
	mirrors := b.TempDir()
	repo := gittest.Open(b, git.Options{URL: url, Mirrors: mirrors}, base)
	u.Commit(gittest.Files{"README": "moved on\n"})
	b.Run("Warm", func(b *testing.B) { timed(b, start(mirrors)) })

	b.Run("WalkFS", func(b *testing.B) {
		for b.Loop() {
			repo.Objects().DropCaches()
			fresh := gittest.Must(repo.FS(base))
			gittest.Check(b, fs.WalkDir(fresh, ".", func(_ string, _ fs.DirEntry, err error) error { return err }))
		}
	})

	tree, ws := gittest.CheckOut(b, repo, base)
	gittest.Sh(b, ws.Root(), "echo // fix >>fmt/print.go; echo package fmt >fmt/new_test.go")
	change, _, err := tree.Export(ctx, ws, "")
	gittest.Check(b, err)
	b.Run("Export", func(b *testing.B) {
		for b.Loop() {
			again, _, err := tree.Export(ctx, ws, "")
			gittest.Check(b, err)
			gittest.Equal(b, "files", len(again.Files), 2)
		}
	})
	b.Run("Apply", func(b *testing.B) {
		for b.Loop() {
			gittest.Check(b, tree.Apply(ctx, ws, change.Tree))
		}
	})
	b.Run("PushAfterTheBaseMoved", func(b *testing.B) {
		for n := 0; b.Loop(); n++ {
			gittest.Check(b, repo.Push(ctx, gittest.BotCommit(repo, change.Tree, fmt.Sprint(n), base), "fix", ""))
			b.StopTimer()
			u.Sh("git branch -qD fix")
			b.StartTimer()
		}
	})

	u.Sh(`git ls-files '*.go' | head -5000 | while read -r f; do echo // more >>"$f"; done`)
	large := u.Commit(nil)
	gittest.Must(repo.Fetch(ctx, large))
	b.Run("Diff5000", func(b *testing.B) {
		for b.Loop() {
			gittest.Equal(b, "files", len(gittest.Must(diff.Compare(ctx, repo, base, large, diff.Options{})).Files), 5001)
		}
	})
}
