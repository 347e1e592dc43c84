package checkout

import (
	"bytes"
	"strings"
	"testing"
)

func TestScreen(t *testing.T) {
	t.Parallel()
	rules := Rules{
		Protected: func(path string) bool {
			return strings.HasPrefix(path, ".github/") || strings.HasPrefix(path, ".ci/") || path == "CODEOWNERS" || path == "AGENTS.md"
		},
		Secret:  func(data []byte) bool { return bytes.Contains(data, []byte("hunter2")) },
		MaxSize: 1000,
	}
	const gitlink = "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),"
	for name, test := range map[string]struct {
		script, staged string
		kept           []string
		held           []Omission
	}{
		"clean": {script: "echo 2 >a; ln -s ../a dir/link", kept: []string{"modified a", "added dir/link"}},
		"protected": {
			script: "echo 2 >a; echo 2 >.github/ci; rm CODEOWNERS", kept: []string{"modified a"},
			held: []Omission{{".github/ci", ReasonProtected}, {"CODEOWNERS", ReasonProtected}},
		},
		"behind a protected link": {
			script: "echo 2 >>docs/rules; echo 2 >ci/new; echo 2 >docs/other", kept: []string{"added docs/other"},
			held: []Omission{{"ci/new", ReasonProtected}, {"docs/rules", ReasonProtected}},
		},
		"a rename is held whole": {script: "mv a .github/a", held: []Omission{{".github/a", ReasonProtected}, {"a", ReasonDependent}}},
		"a link over a protected folder": {
			script: "rm -r .github; ln -s dir .github", held: []Omission{{".github", ReasonDependent}, {".github/ci", ReasonProtected}},
		},
		"a folder over a protected file": {
			script: "rm CODEOWNERS; mkdir CODEOWNERS; echo x >CODEOWNERS/x",
			held:   []Omission{{"CODEOWNERS", ReasonProtected}, {"CODEOWNERS/x", ReasonDependent}},
		},
		"links out": {
			script: "ln -s /outside abs; ln -s ../../x dir/rel; ln -s .git/config git; ln -s absent/../.. late; ln -s outside via",
			held: []Omission{
				{"abs", ReasonEscapingLink}, {"dir/rel", ReasonEscapingLink}, {"git", ReasonEscapingLink},
				{"late", ReasonEscapingLink}, {"via", ReasonEscapingLink},
			},
		},
		"a chain":             {script: "ln -s .. dir/up; ln -s dir/up/.. out", kept: []string{"added dir/up"}, held: []Omission{{"out", ReasonEscapingLink}}},
		"an old link led out": {script: "ln -s . hop", held: []Omission{{"hop", ReasonEscapingLink}}},
		"secrets": {
			script: "echo hunter2 >a; echo x >hunter2.txt; ln -s hunter2 link; echo more >>public", kept: []string{"modified public"},
			held: []Omission{{"a", ReasonSecret}, {hiddenName, ReasonSecret}, {"link", ReasonSecret}},
		},
		"a secret added beside an old one": {script: "echo new hunter2 >>public", held: []Omission{{"public", ReasonSecret}}},
		"the largest go first": {
			script: "printf %600s >big; printf %500s >fits; echo 2 >a", kept: []string{"modified a", "added fits"},
			held: []Omission{{"big", ReasonTooLarge}},
		},
		"a nested repository": {
			script: "echo '# x' >.gitmodules", staged: gitlink + "nested",
			held: []Omission{{".gitmodules", ReasonDependent}, {"nested", ReasonNestedRepository}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, base := newUpstream(t, files{
				"a": "first\n", "dir/b": "b\n", ".github/ci": "ci\n", "CODEOWNERS": "owners\n", "public": "hunter2\n",
				"outside": "-> /outside", "old": "-> hop/../a",
				"AGENTS.md": "-> docs/rules", "docs/rules": "rules\n", ".ci": "-> ci", "ci/run": "run\n",
			})
			next := u.sh(test.script + "; git add -A\n" + test.staged + "\ngit commit -qm next; git rev-parse HEAD")
			repo := open(t, Options{URL: u.dir}, base, next)
			screened, held, err := repo.Screen(t.Context(), must(repo.Compare(t.Context(), base, next)), rules)
			check(t, err)
			equal(t, "kept", summary(screened), test.kept)
			equal(t, "held", held, test.held)
		})
	}
}

func TestSubsetKeepsRenamesWhole(t *testing.T) {
	t.Parallel()
	u, base := newUpstream(t, files{"code": "bug\n", "old_test": "test\n"})
	u.sh("mv old_test new_test")
	next := u.commit(files{"code": "fixed\n", "dir/b_test": "b\n"})
	repo := open(t, Options{URL: u.dir}, base, next)
	before, err := repo.Subset(t.Context(), must(repo.Compare(t.Context(), base, next)), func(f FileChange) bool { return strings.HasSuffix(f.Path, "_test") })
	check(t, err)
	equal(t, "tree", readFiles(t, must(repo.FS(before.Tree))), files{"code": "bug\n", "new_test": "test\n", "dir/b_test": "b\n"})
}
