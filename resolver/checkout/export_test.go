package checkout

import (
	"bufio"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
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
			r := newRun(t, files{"a": "one\n", "gone": "old\n", "same": "same\n"})
			r.agent(script)
			change, left := r.export()
			want := files{"a": "two\n", "b": "new\n", "same": "same\n"}
			equal(t, "tree", r.filesOf(change.Tree), want)
			equal(t, "work tree", readFiles(t, os.DirFS(r.ws.Root())), want)
			equal(t, "left out", left, nil)
		})
	}
}

func TestExportDescribesEachFile(t *testing.T) {
	t.Parallel()
	r := newRun(t, files{"edit": "1\n2\n", "old name": "moved\n", "run": "x\n", "gone": "g\n"})
	r.agent(`printf '1\n3\n4' >edit; mv 'old name' new; chmod +x run; rm gone; printf 'a\0b' >bin; ln -s edit link`)
	change, _ := r.export()
	equal(t, "base", change.Base, r.base)
	equal(t, "files", change.Files, []FileChange{
		{Path: "bin", Status: Added, Mode: ModeFile, Binary: true},
		{Path: "edit", Status: Modified, Mode: ModeFile, OldMode: ModeFile, Added: 2, Removed: 1},
		{Path: "gone", Status: Deleted, OldMode: ModeFile, Removed: 1},
		{Path: "link", Status: Added, Mode: ModeSymlink, Added: 1},
		{Path: "new", OldPath: "old name", Status: Renamed, Mode: ModeFile, OldMode: ModeFile},
		{Path: "run", Status: Modified, Mode: ModeExecutable, OldMode: ModeFile},
	})
}

func TestEditsThatKeepSizeAndTimeAreSeen(t *testing.T) {
	t.Parallel()
	r := newRun(t, files{"a": "1", "b": "2", "c": "3", "v1/n": "4", "v2/n": "5"})
	r.agent("mv a t; mv b a; mv t b; printf 9 >c; touch -r a c; mv v1 t; mv v2 v1; mv t v2")
	change, _ := r.export()
	equal(t, "tree", r.filesOf(change.Tree), files{"a": "2", "b": "1", "c": "9", "v1/n": "5", "v2/n": "4"})
}

func TestOnlyEditedLinesDifferWhateverTheLineEnds(t *testing.T) {
	t.Parallel()
	u, _ := newUpstream(t, files{"dos.txt": "\xef\xbb\xbfa\r\n\xe9\r\n", "stored.c": "a\r\nb\r\n", "untouched.c": "a\r\n", "run.bat": "a\nb\n", "plain.bin": "a\n"})
	files{".gitattributes": "*.c text\n*.bat text eol=crlf\n*.bin filter=lfs\n"}.write(t, u.dir)
	base := u.sh("git add .gitattributes; git commit -qm attributes; git rev-parse HEAD")
	r := run{upstream: u, base: base, repo: open(t, Options{URL: u.dir}, base)}
	r.tree, _ = checkOut(t, r.repo, base)
	r.ws = r.layer()
	equal(t, "checked out", r.agent("cat run.bat"), "a\r\nb")
	r.agent(`for f in dos.txt stored.c run.bat; do printf 'c\r\n' >>$f; done`)

	change, _ := r.export()
	equal(t, "files", summary(change), []string{"modified dos.txt", "modified run.bat", "modified stored.c"})
	got := r.filesOf(change.Tree)
	equal(t, "content", []string{got["dos.txt"], got["stored.c"], got["run.bat"]},
		[]string{"\xef\xbb\xbfa\r\n\xe9\r\nc\r\n", "a\r\nb\r\nc\r\n", "a\nb\nc\n"})
}

func TestLeftoversStayOutAndAreNamed(t *testing.T) {
	t.Parallel()
	r := newRun(t, files{
		".gitignore": ".env\ndeps/\n*.log\n", "Cargo.toml": "", "lock": "v1\n", "removed": "x\n",
		"both": "1\n2\n3\n4\n5\n", "src/target/keep.rs": "",
	})
	r.agent(`echo v2 >lock; rm removed; printf 'S\n2\n3\n4\n5\n' >both; echo pw >.env
		mkdir deps gen; touch deps/lib gen/made gen/x.log`)
	check(t, r.tree.Snapshot(t.Context(), r.ws))
	proof := r.layer()
	r.agent(`printf 'S\n2\n3\n4\nA\n' >both; echo '*.log' >.gitignore; echo mine >gen/mine; echo mine >src/target/new.rs
		mkdir -p target/debug src/__pycache__ testdata; touch target/CACHEDIR.TAG target/debug/a src/__pycache__/a.pyc .coverage test.log testdata/a.o
		printf '\177ELF' >app; chmod +x app; git init -q nested; touch nested/file; mkfifo pipe
		dd if=/dev/zero of=huge bs=1 count=1 seek=104857600 2>/dev/null; mkdir git~1; touch git~1/config`)

	change, left := r.export()
	equal(t, "files", summary(change), []string{"modified .gitignore", "modified both", "added gen/mine", "added src/target/new.rs", "added testdata/a.o"})
	equal(t, "the agent's part of both", r.filesOf(change.Tree)["both"], "1\n2\n3\n4\nA\n")
	equal(t, "left out", left, []Omission{
		{".coverage", ReasonBuildProduct}, {".env", ReasonSetup}, {"app", ReasonBuildProduct}, {"deps/lib", ReasonSetup},
		{"gen/made", ReasonSetup}, {"git~1/config", ReasonUnusable}, {"huge", ReasonTooLarge}, {"lock", ReasonSetup},
		{"nested/", ReasonNestedRepository}, {"removed", ReasonSetup}, {"src/__pycache__/", ReasonBuildProduct}, {"target/", ReasonBuildProduct},
		{"test.log", ReasonIgnored},
	})

	check(t, r.tree.Apply(t.Context(), proof, change.Tree))
	want := r.filesOf(change.Tree)
	maps.Copy(want, files{"lock": "v2\n", ".env": "pw\n", "deps/lib": "", "gen/made": "", "gen/x.log": ""})
	delete(want, "removed")
	equal(t, "the tree plus what set-up left", readFiles(t, os.DirFS(proof.Root())), want)
	resumed, _, err := r.tree.Export(t.Context(), proof, change.Tree)
	check(t, err)
	equal(t, "after resuming", summary(resumed), nil)
}

func TestAppliedFilesCountEvenIfIgnored(t *testing.T) {
	t.Parallel()
	r := newRun(t, files{".gitignore": "*.gen\n"})
	next := r.commit(files{"a.gen": "1\n", "node_modules/kept.js": "1\n"})
	must(r.repo.Fetch(t.Context(), next))
	check(t, r.tree.Apply(t.Context(), r.ws, next))
	r.agent("echo 2 >a.gen")
	change, _, err := r.tree.Export(t.Context(), r.ws, next)
	check(t, err)
	equal(t, "tree", r.filesOf(change.Tree), files{".gitignore": "*.gen\n", "a.gen": "2\n", "node_modules/kept.js": "1\n"})
}

func TestExportLeavesOutWhatAServerWouldRefuse(t *testing.T) {
	t.Parallel()
	r := newRun(t, files{"a": ""})
	files{"a": "fixed", ".gitmodules": "[submodule \"../x\"]\npath = x\nurl = ./x\n"}.write(t, r.ws.Root())
	change, left := r.export()
	equal(t, "files", summary(change), []string{"modified a"})
	equal(t, "left out", left, []Omission{{".gitmodules", ReasonMalformed}})
}

func randomFiles(random *rand.Rand) files {
	names := []string{"a", "a.b", "a-", "sp ace", "-x", "q\"'", "new\nline", "tab\t", `back\slash`, "*", ":(top)", "中", "!", "(", "$(x)"}
	contents := []string{"", "x", "y", "a\r\nb\r\n", "\x00\xff", "no newline", "#!/bin/sh\n", "-> a", "-> ../x y", "\xef\xbb\xbfbom\n"}
	made := files{}
	for range 14 {
		var parts []string
		for range 1 + random.IntN(3) {
			parts = append(parts, names[random.IntN(1+random.IntN(len(names)))])
		}
		name := strings.Join(parts, "/")
		overlaps := func(other string) bool {
			return strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/")
		}
		if !slices.ContainsFunc(slices.Collect(maps.Keys(made)), overlaps) {
			made[name] = contents[random.IntN(len(contents))]
		}
	}
	return made
}

func TestRandomTreesRoundTrip(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 1))
			before, after := randomFiles(random), randomFiles(random)
			r := newRun(t, before)
			equal(t, "checked out", readFiles(t, os.DirFS(r.ws.Root())), before)
			proof := r.layer()
			r.agent("rm -rf ./*")
			after.write(t, r.ws.Root())

			change, left := r.export()
			equal(t, "left out", left, nil)
			equal(t, "git's own tree", change.Tree, r.agent("git read-tree --empty; git add -A; git write-tree"))
			equal(t, "exported", r.filesOf(change.Tree), after)
			check(t, r.tree.Apply(t.Context(), proof, change.Tree))
			equal(t, "applied", readFiles(t, os.DirFS(proof.Root())), after)

			restored, err := open(t, Options{URL: r.dir}).Restore(t.Context(), must(r.repo.Save(change)))
			check(t, err)
			equal(t, "restored", restored, change)

			patch := filepath.Join(t.TempDir(), "patch")
			check(t, os.WriteFile(patch, must(r.repo.PatchFile(t.Context(), change)), 0o644))
			equal(t, "patched", r.sh("git apply --cached --whitespace=nowarn "+patch+" 2>/dev/null; git write-tree"), change.Tree)
		})
	}
}

func TestRestoreRefusesDamage(t *testing.T) {
	t.Parallel()
	r := newRun(t, files{"a": "1"})
	r.agent("echo original >a")
	change, _ := r.export()
	saved := string(must(r.repo.Save(change)))
	for _, data := range []string{"", saved[:len(saved)/2], strings.Replace(saved, "original", "tampered", 1)} {
		if _, err := r.repo.Restore(t.Context(), []byte(data)); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("got %v, want an error that names the damage", err)
		}
	}
}

const (
	blobOfX   = "c1b0730e0133447badcfd47fd144e254807b06e1"
	goodIndex = "\x00100644 " + blobOfX + " 0\ta\x00\x00"
	goodBlob  = blobOfX + " blob 1\nx\n"
)

func readIntake(repo *Repository, stream string) (edits, error) {
	in := &intake{repo: repo, wanted: map[string]byte{"a": byAttributes}, left: omissions{}, files: edits{}, maxSize: 100, budget: 50}
	return in.files, in.read(bufio.NewReader(strings.NewReader(stream)))
}

func TestIntakeBelievesNothing(t *testing.T) {
	t.Parallel()
	repo := open(t, Options{URL: t.TempDir()})
	got, err := readIntake(repo, goodIndex+goodBlob)
	check(t, err)
	equal(t, "a good stream", got.paths(), []string{"a"})
	for stream, want := range map[string]string{
		strings.Replace(goodIndex, "\ta", "\t.git/config", 1) + goodBlob: "not asked for",
		strings.Replace(goodIndex, "100644", "040000", 1) + goodBlob:     "not asked for",
		goodIndex + blobOfX + " blob 1\ny\n":                             "does not match",
		goodIndex + blobOfX + " blob 999999999999\n":                     "oversized",
		goodIndex + blobOfX + " blob 60\n":                               "more than 1 GiB",
		goodIndex + blobOfX + " tree 1\nx\n":                             "malformed",
		goodIndex + blobOfX + " blob 9\nx":                               "EOF",
		goodIndex + goodBlob + "../../x lfs 1\nx\n":                      "not the id",
		goodIndex + goodBlob + strings.Repeat("0", 64) + " lfs 1\nx\n":   "does not match",
		"a\x00a\x00a\x00": "more files",
	} {
		if _, err := readIntake(repo, stream); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", stream, err, want)
		}
	}
}

func FuzzWorkspaceOutput(f *testing.F) {
	f.Add(goodIndex + goodBlob)
	f.Add("AM a\x00?? b/\x00!! c\x00AD ../d\x00")
	repo := open(f, Options{URL: f.TempDir()})
	f.Fuzz(func(t *testing.T, stream string) {
		got, _ := readIntake(repo, stream)
		if delete(got, "a"); len(got) > 0 {
			t.Errorf("took %q", got.paths())
		}
		found, _ := parseStatus(bufio.NewReader(strings.NewReader(stream)))
		for _, name := range slices.Concat(found.modified, found.deleted, found.untracked) {
			if !filepath.IsLocal(name) {
				t.Errorf("took the path %q", name)
			}
		}
	})
}
