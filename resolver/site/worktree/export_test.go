package worktree_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
)

func TestTheFinalFilesAreTheChange(t *testing.T) {
	t.Parallel()
	const edit = "echo two >a; echo new >b; rm gone; "
	for name, script := range map[string]string{
		"plain edits":     edit,
		"committed":       edit + "git add -A; git commit -qm mine",
		"stashed":         "echo lost >a; git stash -q; " + edit,
		"switched branch": "git checkout -qb other; " + edit + "git add a; git commit -qm mine",
		"removed .git":    edit + "rm -rf .git",
		"made a new .git": edit + "rm -rf .git; git init -q; git add a",
		"hid its edits":   "git update-index --assume-unchanged a; echo b >.git/info/exclude; " + edit,
		"planted configuration": edit + `echo '* filter=x' >.git/info/attributes; git config filter.x.clean 'touch ran; echo x'
			git config core.fsmonitor 'touch ran'; git config core.autocrlf true`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := gittest.NewRun(t, gittest.Files{"a": "one\n", "gone": "old\n", "same": "same\n"})
			r.Agent(script)
			change, left := r.Export()
			want := gittest.Files{"a": "two\n", "b": "new\n", "same": "same\n"}
			gittest.Equal(t, "tree", r.FilesOf(change.Tree), want)
			gittest.Equal(t, "work tree", gittest.ReadFiles(t, os.DirFS(r.Workspace.Root())), want)
			gittest.Equal(t, "left out", left, nil)
		})
	}
}

func TestExportDescribesEachFile(t *testing.T) {
	t.Parallel()
	r := gittest.NewRun(t, gittest.Files{"edit": "1\n2\n", "old name": "moved\n", "run": "x\n", "gone": "g\n"})
	r.Agent(`printf '1\n3\n4' >edit; mv 'old name' new; chmod +x run; rm gone; printf 'a\0b' >bin; ln -s edit link`)
	change, _ := r.Export()
	gittest.Equal(t, "base", change.Base, r.Base)
	gittest.Equal(t, "files", change.Files, []git.FileChange{
		{Path: "bin", Status: git.Added, Mode: git.ModeFile, Binary: true},
		{Path: "edit", Status: git.Modified, Mode: git.ModeFile, OldMode: git.ModeFile, Added: 2, Removed: 1},
		{Path: "gone", Status: git.Deleted, OldMode: git.ModeFile, Removed: 1},
		{Path: "link", Status: git.Added, Mode: git.ModeSymlink, Added: 1},
		{Path: "new", OldPath: "old name", Status: git.Renamed, Mode: git.ModeFile, OldMode: git.ModeFile},
		{Path: "run", Status: git.Modified, Mode: git.ModeExecutable, OldMode: git.ModeFile},
	})
}

func TestEditsThatKeepSizeAndTimeAreSeen(t *testing.T) {
	t.Parallel()
	r := gittest.NewRun(t, gittest.Files{"a": "1", "b": "2", "c": "3", "v1/n": "4", "v2/n": "5"})
	r.Agent("mv a t; mv b a; mv t b; printf 9 >c; touch -r a c; mv v1 t; mv v2 v1; mv t v2")
	change, _ := r.Export()
	gittest.Equal(t, "tree", r.FilesOf(change.Tree), gittest.Files{"a": "2", "b": "1", "c": "9", "v1/n": "5", "v2/n": "4"})
}

func TestOnlyEditedLinesDifferWhateverTheLineEnds(t *testing.T) {
	t.Parallel()
	u, _ := gittest.NewUpstream(t, gittest.Files{"dos.txt": "\xef\xbb\xbfa\r\n\xe9\r\n", "stored.c": "a\r\nb\r\n", "untouched.c": "a\r\n", "run.bat": "a\nb\n", "plain.bin": "a\n"})
	gittest.Files{".gitattributes": "*.c text\n*.bat text eol=crlf\n*.bin filter=lfs\n"}.Write(t, u.Dir)
	base := u.Sh("git add .gitattributes; git commit -qm attributes; git rev-parse HEAD")
	r := gittest.Run{Upstream: u, Base: base, Repo: gittest.Open(t, git.Options{URL: u.Dir}, base)}
	r.Tree, r.Workspace = gittest.CheckOut(t, r.Repo, base)
	r.Workspace = r.Layer()
	gittest.Equal(t, "checked out", r.Agent("cat run.bat"), "a\r\nb")
	r.Agent(`for f in dos.txt stored.c run.bat; do printf 'c\r\n' >>$f; done`)

	change, _ := r.Export()
	gittest.Equal(t, "files", gittest.Summary(change), []string{"modified dos.txt", "modified run.bat", "modified stored.c"})
	got := r.FilesOf(change.Tree)
	gittest.Equal(t, "content", []string{got["dos.txt"], got["stored.c"], got["run.bat"]},
		[]string{"\xef\xbb\xbfa\r\n\xe9\r\nc\r\n", "a\r\nb\r\nc\r\n", "a\nb\nc\n"})
}

func TestLeftoversStayOutAndAreNamed(t *testing.T) {
	t.Parallel()
	r := gittest.NewRun(t, gittest.Files{
		".gitignore": ".env\ndeps/\n*.log\n", "Cargo.toml": "", "lock": "v1\n", "removed": "x\n",
		"both": "1\n2\n3\n4\n5\n", "src/target/keep.rs": "",
	})
	r.Agent(`echo v2 >lock; rm removed; printf 'S\n2\n3\n4\n5\n' >both; echo pw >.env
		mkdir deps gen; touch deps/lib gen/made gen/x.log`)
	gittest.Check(t, r.Tree.Snapshot(t.Context(), r.Workspace))
	proof := r.Layer()
	r.Agent(`printf 'S\n2\n3\n4\nA\n' >both; echo '*.log' >.gitignore; echo mine >gen/mine; echo mine >src/target/new.rs
		mkdir -p target/debug src/__pycache__ testdata; touch target/CACHEDIR.TAG target/debug/a src/__pycache__/a.pyc .coverage test.log testdata/a.o
		printf '\177ELF' >app; chmod +x app; git init -q nested; touch nested/file; mkfifo pipe
		dd if=/dev/zero of=huge bs=1 count=1 seek=104857600 2>/dev/null; mkdir git~1; touch git~1/config`)

	change, left := r.Export()
	gittest.Equal(t, "files", gittest.Summary(change), []string{"modified .gitignore", "modified both", "added gen/mine", "added src/target/new.rs", "added testdata/a.o"})
	gittest.Equal(t, "the agent's part of both", r.FilesOf(change.Tree)["both"], "1\n2\n3\n4\nA\n")
	gittest.Equal(t, "left out", left, []screen.Omission{
		{Path: ".coverage", Reason: screen.ReasonBuildProduct}, {Path: ".env", Reason: screen.ReasonSetup}, {Path: "app", Reason: screen.ReasonBuildProduct}, {Path: "deps/lib", Reason: screen.ReasonSetup},
		{Path: "gen/made", Reason: screen.ReasonSetup}, {Path: "git~1/config", Reason: screen.ReasonUnusable}, {Path: "huge", Reason: screen.ReasonTooLarge}, {Path: "lock", Reason: screen.ReasonSetup},
		{Path: "nested/", Reason: screen.ReasonNestedRepository}, {Path: "removed", Reason: screen.ReasonSetup}, {Path: "src/__pycache__/", Reason: screen.ReasonBuildProduct}, {Path: "target/", Reason: screen.ReasonBuildProduct},
		{Path: "test.log", Reason: screen.ReasonIgnored},
	})

	gittest.Check(t, r.Tree.Apply(t.Context(), proof, change.Tree))
	want := r.FilesOf(change.Tree)
	maps.Copy(want, gittest.Files{"lock": "v2\n", ".env": "pw\n", "deps/lib": "", "gen/made": "", "gen/x.log": ""})
	delete(want, "removed")
	gittest.Equal(t, "the tree plus what set-up left", gittest.ReadFiles(t, os.DirFS(proof.Root())), want)
	resumed, _, err := r.Tree.Export(t.Context(), proof, change.Tree)
	gittest.Check(t, err)
	gittest.Equal(t, "after resuming", gittest.Summary(resumed), nil)
}

func TestAppliedFilesCountEvenIfIgnored(t *testing.T) {
	t.Parallel()
	r := gittest.NewRun(t, gittest.Files{".gitignore": "*.gen\n"})
	next := r.Commit(gittest.Files{"a.gen": "1\n", "node_modules/kept.js": "1\n"})
	gittest.Must(r.Repo.Fetch(t.Context(), next))
	gittest.Check(t, r.Tree.Apply(t.Context(), r.Workspace, next))
	r.Agent("echo 2 >a.gen")
	change, _, err := r.Tree.Export(t.Context(), r.Workspace, next)
	gittest.Check(t, err)
	gittest.Equal(t, "tree", r.FilesOf(change.Tree), gittest.Files{".gitignore": "*.gen\n", "a.gen": "2\n", "node_modules/kept.js": "1\n"})
}

func TestExportLeavesOutWhatAServerWouldRefuse(t *testing.T) {
	t.Parallel()
	r := gittest.NewRun(t, gittest.Files{"a": ""})
	gittest.Files{"a": "fixed", ".gitmodules": "[submodule \"../x\"]\npath = x\nurl = ./x\n"}.Write(t, r.Workspace.Root())
	change, left := r.Export()
	gittest.Equal(t, "files", gittest.Summary(change), []string{"modified a"})
	gittest.Equal(t, "left out", left, []screen.Omission{{Path: ".gitmodules", Reason: screen.ReasonMalformed}})
}

func TestRandomTreesRoundTrip(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 1))
			before, after := gittest.RandomFiles(random), gittest.RandomFiles(random)
			r := gittest.NewRun(t, before)
			gittest.Equal(t, "checked out", gittest.ReadFiles(t, os.DirFS(r.Workspace.Root())), before)
			proof := r.Layer()
			r.Agent("rm -rf ./*")
			after.Write(t, r.Workspace.Root())

			change, left := r.Export()
			gittest.Equal(t, "left out", left, nil)
			gittest.Equal(t, "git's own tree", change.Tree, r.Agent("git read-tree --empty; git add -A; git write-tree"))
			gittest.Equal(t, "exported", r.FilesOf(change.Tree), after)
			gittest.Check(t, r.Tree.Apply(t.Context(), proof, change.Tree))
			gittest.Equal(t, "applied", gittest.ReadFiles(t, os.DirFS(proof.Root())), after)

			restored, err := gittest.Open(t, git.Options{URL: r.Dir}).Restore(t.Context(), gittest.ReadAll(r.Repo.Save(t.Context(), change)))
			gittest.Check(t, err)
			gittest.Equal(t, "restored", restored, change)

			patch := filepath.Join(t.TempDir(), "patch")
			gittest.Check(t, os.WriteFile(patch, gittest.ReadAll(r.Repo.PatchFile(t.Context(), change)), 0o644))
			gittest.Equal(t, "patched", r.Sh("git apply --cached --whitespace=nowarn "+patch+" 2>/dev/null; git write-tree"), change.Tree)
		})
	}
}

func TestRestoreRefusesDamage(t *testing.T) {
	t.Parallel()
	r := gittest.NewRun(t, gittest.Files{"a": "1"})
	r.Agent("echo original >a")
	change, _ := r.Export()
	saved := string(gittest.ReadAll(r.Repo.Save(t.Context(), change)))
	for _, data := range []string{"", saved[:len(saved)/2], saved[:len(saved)-30] + "tampered" + saved[len(saved)-22:]} {
		if _, err := r.Repo.Restore(t.Context(), []byte(data)); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("got %v, want an error that names the damage", err)
		}
	}
}
