package checkout

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkGoSource uses GOROOT/src as a repository. Compare Cold and Warm with Clone.
func BenchmarkGoSource(b *testing.B) {
	u, base := goSource(b)
	url := "file://" + u.dir
	ctx := b.Context()

	// Nothing is removed until the end: after many deletions ext4 creates files slowly.
	scratch := b.TempDir()
	timed := func(b *testing.B, work func(dir string)) {
		for b.Loop() {
			work(must(os.MkdirTemp(scratch, "")))
		}
	}
	start := func(mirrors string) func(string) {
		return func(dir string) {
			repo := must(Open(ctx, Options{Dir: filepath.Join(dir, "bare"), URL: url, Mirrors: mirrors}))
			head := must(repo.Fetch(ctx, BranchRef("main"), BranchRef("resolver/issue-1")))[BranchRef("main")]
			must(repo.Checkout(ctx, CheckoutOptions{Dir: filepath.Join(dir, "work"), Commit: head}))
		}
	}
	b.Run("Clone", func(b *testing.B) { timed(b, func(dir string) { sh(b, dir, "git clone -q --depth 1 "+url+" .") }) })
	b.Run("Cold", func(b *testing.B) { timed(b, start("")) })
	mirrors := b.TempDir()
	repo := open(b, Options{URL: url, Mirrors: mirrors}, base)
	u.commit(files{"README": "moved on\n"})
	b.Run("Warm", func(b *testing.B) { timed(b, start(mirrors)) })

	b.Run("WalkFS", func(b *testing.B) {
		for b.Loop() {
			fresh := treeFS{newObjectStore(repo.dir), must(repo.objects.treeOf(base))}
			check(b, fs.WalkDir(fresh, ".", func(_ string, _ fs.DirEntry, err error) error { return err }))
			check(b, fresh.objects.close())
		}
	})

	tree, ws := checkOut(b, repo, base)
	sh(b, ws.Root(), "echo // fix >>fmt/print.go; echo package fmt >fmt/new_test.go")
	change, _, err := tree.Export(ctx, ws, "")
	check(b, err)
	b.Run("Export", func(b *testing.B) {
		for b.Loop() {
			again, _, err := tree.Export(ctx, ws, "")
			check(b, err)
			equal(b, "files", len(again.Files), 2)
		}
	})
	b.Run("Apply", func(b *testing.B) {
		for b.Loop() {
			check(b, tree.Apply(ctx, ws, change.Tree))
		}
	})
	b.Run("PushAfterTheBaseMoved", func(b *testing.B) {
		for n := 0; b.Loop(); n++ {
			check(b, repo.Push(ctx, botCommit(repo, change.Tree, fmt.Sprint(n), base), "fix", ""))
			b.StopTimer()
			u.sh("git branch -qD fix")
			b.StartTimer()
		}
	})

	u.sh(`git ls-files '*.go' | head -5000 | while read -r f; do echo // more >>"$f"; done`)
	large := u.commit(nil)
	must(repo.Fetch(ctx, large))
	b.Run("Diff5000", func(b *testing.B) {
		for b.Loop() {
			equal(b, "files", len(must(repo.Diff(ctx, base, large, DiffOptions{})).Files), 5001)
		}
	})
}

func goSource(b *testing.B) (upstream, string) {
	output, err := exec.Command("go", "env", "GOROOT").Output()
	check(b, err)
	u := upstream{b, b.TempDir()}
	u.sh("cp -R '" + strings.TrimSpace(string(output)) + "/src/.' . && chmod -R u+w . && git init -q --template= -b main && git config gc.auto 0")
	base := u.commit(nil)
	u.sh("git repack -adq")
	return u, base
}
