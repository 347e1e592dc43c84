package checkout

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
)

func TestFetchAnswersForEachRef(t *testing.T) {
	t.Parallel()
	u, first := newUpstream(t, files{"a": "1"})
	second, third := u.commit(nil), u.commit(nil)
	const odd = "fix/#1@a+b,(中)"
	u.sh("git branch '" + odd + "' " + second + "; git branch x; git branch issue-10; git update-ref refs/pull/7/head " + second)
	repo := open(t, Options{URL: u.dir})
	absent := strings.Repeat("1", 40)

	found, err := repo.Fetch(t.Context(), BranchRef("main"), BranchRef(odd), BranchRef("x"), BranchRef("issue-1"), PullRef(7), PullRef(8), first, absent)
	check(t, err)
	equal(t, "found", found, map[string]string{BranchRef("main"): third, BranchRef(odd): second, BranchRef("x"): third, PullRef(7): second, first: first})
	equal(t, "only missing refs", must(repo.Fetch(t.Context(), BranchRef("none"), absent)), nil)
	u.sh("git branch -D x")
	equal(t, "a deleted branch", must(repo.Fetch(t.Context(), BranchRef("x"))), nil)

	for _, ref := range []string{"main", "--upload-pack=x", BranchRef("a..b"), BranchRef("a:b"), BranchRef("*")} {
		if _, err := repo.Fetch(t.Context(), ref); err == nil || !strings.Contains(err.Error(), ref) {
			t.Errorf("%q: got %v, want an error that names it", ref, err)
		}
	}
}

func TestOpenRefusesBadOptions(t *testing.T) {
	t.Parallel()
	full := t.TempDir()
	files{"mine": "kept"}.write(t, full)
	for _, options := range []Options{
		{Dir: full, URL: full}, {URL: full}, {Dir: t.TempDir(), URL: "ext::sh"}, {Dir: t.TempDir(), URL: "https://me:hunter2@git.example/x"},
	} {
		if _, err := Open(t.Context(), options); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v", options, err)
		}
	}
	equal(t, "the full folder", readFiles(t, os.DirFS(full)), files{"mine": "kept"})
}

func TestMergeBaseDeepensUntilItIsSure(t *testing.T) {
	t.Parallel()
	u, old := newUpstream(t, files{"a": "1"})
	// The old commit is near both tips, and the best base is far from one.
	best := u.sh(`c() { git commit-tree -m "$@" HEAD^{tree}; }
		best=$(c best -p HEAD); far=$best; for i in $(seq 20); do far=$(c $i -p $far); done
		git branch one $(c one -p $far -p HEAD); git branch two $(c two -p $best); git branch alone $(c alone); echo $best`)
	repo := open(t, Options{URL: u.dir})
	tips := must(repo.Fetch(t.Context(), BranchRef("one"), BranchRef("two"), BranchRef("alone")))
	own := botCommit(repo, tips[BranchRef("two")], "own", tips[BranchRef("two")])
	if got := must(repo.MergeBase(t.Context(), tips[BranchRef("one")], own)); got != best {
		t.Errorf("got %s, want %s (the older base is %s)", got, best, old)
	}
	if _, err := repo.MergeBase(t.Context(), tips[BranchRef("one")], tips[BranchRef("alone")]); !errors.Is(err, ErrUnrelated) {
		t.Errorf("got %v, want ErrUnrelated", err)
	}
}

func TestFSFollowsLinksOnlyInside(t *testing.T) {
	t.Parallel()
	u, sound := newUpstream(t, files{"AGENTS.md": "rules", "CLAUDE.md": "-> AGENTS.md", "a/b/run": "#!", "a.b": "", "a/up": "-> ../CLAUDE.md"})
	outside := filepath.Join(u.dir, "AGENTS.md")
	broken := u.commit(files{"abs": "-> " + outside, "rel": "-> ../" + filepath.Base(u.dir) + "/AGENTS.md", "loop": "-> loop", "dir": "-> a/b"})
	repo := open(t, Options{URL: u.dir}, sound, broken)
	check(t, fstest.TestFS(must(repo.FS(sound)), "AGENTS.md", "a/b/run", "a/up"))

	fsys := must(repo.FS(broken))
	equal(t, "a chain", string(must(fs.ReadFile(fsys, "a/up"))), "rules")
	equal(t, "a linked folder", string(must(fs.ReadFile(fsys, "dir/run"))), "#!")
	for _, name := range []string{"abs", "rel", "loop", "AGENTS.md/x", "none"} {
		if _, err := fs.ReadFile(fsys, name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v, want ErrNotExist", name, err)
		}
	}
}

func TestTheAgentsGitWorks(t *testing.T) {
	t.Parallel()
	u, _ := newUpstream(t, files{"a": "1\n"})
	head := u.commit(files{"a": "2\n"})
	_, ws := checkOut(t, open(t, Options{URL: u.dir}, head), head)
	equal(t, "git's view", sh(t, ws.Root(), "git status --short; git remote; git fsck; git log --format=%H"), head)
}

func TestMirrorsAreSharedAndBounded(t *testing.T) {
	t.Parallel()
	u, first := newUpstream(t, files{"a": "1"})
	options := Options{URL: u.dir, Mirrors: t.TempDir()}
	cold := open(t, options, BranchRef("main"))
	private := botCommit(cold, first, "private", first)
	second := u.commit(files{"b": "2"})
	must(cold.Fetch(t.Context(), BranchRef("main")))

	warm := open(t, options)
	check(t, warm.objects.require(first))
	if warm.objects.require(private) == nil {
		t.Error("one run's commit reached another")
	}
	check(t, PruneMirrors(t.Context(), options.Mirrors, 1<<20))
	check(t, open(t, options).objects.require(first))

	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			repo := open(t, options, BranchRef("main"))
			equal(t, "files", readFiles(t, must(repo.FS(second))), files{"a": "1", "b": "2"})
		})
		group.Go(func() { equal(t, "prune", PruneMirrors(t.Context(), options.Mirrors, 0), nil) })
	}
	group.Wait()
	check(t, PruneMirrors(t.Context(), options.Mirrors, 0))
	equal(t, "bytes left", folderSize(options.Mirrors), 0)
	equal(t, "a run in progress", readFiles(t, must(warm.FS(first))), files{"a": "1"})
}

func TestADamagedMirrorIsReplaced(t *testing.T) {
	t.Parallel()
	u, head := newUpstream(t, files{"a": "1"})
	options := Options{URL: u.dir, Mirrors: t.TempDir()}
	open(t, options, head)
	sh(t, options.Mirrors, "rm -f */objects/pack/*.pack; for f in */objects/pack/*.idx; do echo torn >${f%idx}pack; done")
	equal(t, "files", readFiles(t, must(open(t, options, head).FS(head))), files{"a": "1"})
	check(t, open(t, options).objects.require(head))
}
