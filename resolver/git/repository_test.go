package git_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/resolver/git"
)

func TestFetchAnswersForEachRef(t *testing.T) {
	t.Parallel()
	u, first := gittest.NewUpstream(t, gittest.Files{"a": "1"})
	second, third := u.Commit(nil), u.Commit(nil)
	const odd = "fix/#1@a+b,(中)"
	u.Sh("git branch '" + odd + "' " + second + "; git branch x; git branch issue-10; git update-ref refs/pull/7/head " + second)
	repo := gittest.Open(t, git.Options{URL: u.Dir})
	absent := strings.Repeat("1", 40)

	found, err := repo.Fetch(t.Context(), git.BranchRef("main"), git.BranchRef(odd), git.BranchRef("x"), git.BranchRef("issue-1"), git.PullRef(7), git.PullRef(8), first, absent)
	gittest.Check(t, err)
	gittest.Equal(t, "found", found, map[string]string{git.BranchRef("main"): third, git.BranchRef(odd): second, git.BranchRef("x"): third, git.PullRef(7): second, first: first})
	gittest.Equal(t, "only missing refs", gittest.Must(repo.Fetch(t.Context(), git.BranchRef("none"), absent)), nil)
	u.Sh("git branch -D x")
	gittest.Equal(t, "a deleted branch", gittest.Must(repo.Fetch(t.Context(), git.BranchRef("x"))), nil)

	for _, ref := range []string{"main", "--upload-pack=x", git.BranchRef("a..b"), git.BranchRef("a:b"), git.BranchRef("*")} {
		if _, err := repo.Fetch(t.Context(), ref); err == nil || !strings.Contains(err.Error(), ref) {
			t.Errorf("%q: got %v, want an error that names it", ref, err)
		}
	}
}

func TestOpenRefusesBadOptions(t *testing.T) {
	t.Parallel()
	full := t.TempDir()
	gittest.Files{"mine": "kept"}.Write(t, full)
	for _, options := range []git.Options{
		{Dir: full, URL: full}, {URL: full}, {Dir: t.TempDir(), URL: "ext::sh"}, {Dir: t.TempDir(), URL: "https://me:hunter2@git.example/x"},
	} {
		if _, err := git.Open(t.Context(), options); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v", options, err)
		}
	}
	gittest.Equal(t, "the full folder", gittest.ReadFiles(t, os.DirFS(full)), gittest.Files{"mine": "kept"})
}

func TestMergeBaseDeepensUntilItIsSure(t *testing.T) {
	t.Parallel()
	u, old := gittest.NewUpstream(t, gittest.Files{"a": "1"})
	// The old commit is near both tips, and the best base is far from one.
	best := u.Sh(`c() { git commit-tree -m "$@" HEAD^{tree}; }
		best=$(c best -p HEAD); far=$best; for i in $(seq 20); do far=$(c $i -p $far); done
		git branch one $(c one -p $far -p HEAD); git branch two $(c two -p $best); git branch alone $(c alone); echo $best`)
	repo := gittest.Open(t, git.Options{URL: u.Dir})
	tips := gittest.Must(repo.Fetch(t.Context(), git.BranchRef("one"), git.BranchRef("two"), git.BranchRef("alone")))
	own := gittest.BotCommit(repo, tips[git.BranchRef("two")], "own", tips[git.BranchRef("two")])
	if got := gittest.Must(repo.MergeBase(t.Context(), tips[git.BranchRef("one")], own)); got != best {
		t.Errorf("got %s, want %s (the older base is %s)", got, best, old)
	}
	if _, err := repo.MergeBase(t.Context(), tips[git.BranchRef("one")], tips[git.BranchRef("alone")]); !errors.Is(err, git.ErrUnrelated) {
		t.Errorf("got %v, want ErrUnrelated", err)
	}
}

func TestFSFollowsLinksOnlyInside(t *testing.T) {
	t.Parallel()
	u, sound := gittest.NewUpstream(t, gittest.Files{"AGENTS.md": "rules", "CLAUDE.md": "-> AGENTS.md", "a/b/run": "#!", "a.b": "", "a/up": "-> ../CLAUDE.md"})
	outside := filepath.Join(u.Dir, "AGENTS.md")
	broken := u.Commit(gittest.Files{"abs": "-> " + outside, "rel": "-> ../" + filepath.Base(u.Dir) + "/AGENTS.md", "loop": "-> loop", "dir": "-> a/b"})
	repo := gittest.Open(t, git.Options{URL: u.Dir}, sound, broken)
	gittest.Check(t, fstest.TestFS(gittest.Must(repo.FS(sound)), "AGENTS.md", "a/b/run", "a/up"))

	fsys := gittest.Must(repo.FS(broken))
	gittest.Equal(t, "a chain", string(gittest.Must(fs.ReadFile(fsys, "a/up"))), "rules")
	gittest.Equal(t, "a linked folder", string(gittest.Must(fs.ReadFile(fsys, "dir/run"))), "#!")
	for _, name := range []string{"abs", "rel", "loop", "AGENTS.md/x", "none"} {
		if _, err := fs.ReadFile(fsys, name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v, want ErrNotExist", name, err)
		}
	}
}

func TestTheAgentsGitWorks(t *testing.T) {
	t.Parallel()
	u, _ := gittest.NewUpstream(t, gittest.Files{"a": "1\n"})
	head := u.Commit(gittest.Files{"a": "2\n"})
	_, ws := gittest.CheckOut(t, gittest.Open(t, git.Options{URL: u.Dir}, head), head)
	gittest.Equal(t, "git's view", gittest.Sh(t, ws.Root(), "git status --short; git remote; git fsck; git log --format=%H"), head)
}

func TestMirrorsAreSharedAndBounded(t *testing.T) {
	t.Parallel()
	u, first := gittest.NewUpstream(t, gittest.Files{"a": "1"})
	options := git.Options{URL: u.Dir, Mirrors: t.TempDir()}
	cold := gittest.Open(t, options, git.BranchRef("main"))
	private := gittest.BotCommit(cold, first, "private", first)
	second := u.Commit(gittest.Files{"b": "2"})
	gittest.Must(cold.Fetch(t.Context(), git.BranchRef("main")))

	warm := gittest.Open(t, options)
	gittest.Check(t, warm.Objects().Require(first))
	if warm.Objects().Require(private) == nil {
		t.Error("one run's commit reached another")
	}
	gittest.Check(t, git.PruneMirrors(t.Context(), options.Mirrors, 1<<20))
	gittest.Check(t, gittest.Open(t, options).Objects().Require(first))

	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			repo := gittest.Open(t, options, git.BranchRef("main"))
			gittest.Equal(t, "files", gittest.ReadFiles(t, gittest.Must(repo.FS(second))), gittest.Files{"a": "1", "b": "2"})
		})
		group.Go(func() { gittest.Equal(t, "prune", git.PruneMirrors(t.Context(), options.Mirrors, 0), nil) })
	}
	group.Wait()
	gittest.Check(t, git.PruneMirrors(t.Context(), options.Mirrors, 0))
	gittest.Equal(t, "what is left", gittest.Sh(t, options.Mirrors, "ls -A"), "lock")
	gittest.Equal(t, "a run in progress", gittest.ReadFiles(t, gittest.Must(warm.FS(first))), gittest.Files{"a": "1"})
}

func TestADamagedMirrorIsReplaced(t *testing.T) {
	t.Parallel()
	u, head := gittest.NewUpstream(t, gittest.Files{"a": "1"})
	options := git.Options{URL: u.Dir, Mirrors: t.TempDir()}
	gittest.Open(t, options, head)
	gittest.Sh(t, options.Mirrors, "rm -f */objects/pack/*.pack; for f in */objects/pack/*.idx; do echo torn >${f%idx}pack; done")
	gittest.Equal(t, "files", gittest.ReadFiles(t, gittest.Must(gittest.Open(t, options, head).FS(head))), gittest.Files{"a": "1"})
	gittest.Check(t, gittest.Open(t, options).Objects().Require(head))
}
