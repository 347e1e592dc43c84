package screen_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
)

func TestScreen(t *testing.T) {
	t.Parallel()
	rules := screen.Rules{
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
		held           []screen.Omission
	}{
		"clean": {script: "echo 2 >a; ln -s ../a dir/link", kept: []string{"modified a", "added dir/link"}},
		"protected": {
			script: "echo 2 >a; echo 2 >.github/ci; rm CODEOWNERS", kept: []string{"modified a"},
			held: []screen.Omission{{".github/ci", screen.ReasonProtected}, {"CODEOWNERS", screen.ReasonProtected}},
		},
		"behind a protected link": {
			script: "echo 2 >>docs/rules; echo 2 >ci/new; echo 2 >docs/other", kept: []string{"added docs/other"},
			held: []screen.Omission{{"ci/new", screen.ReasonProtected}, {"docs/rules", screen.ReasonProtected}},
		},
		"a rename is held whole": {script: "mv a .github/a", held: []screen.Omission{{".github/a", screen.ReasonProtected}, {"a", screen.ReasonDependent}}},
		"a link over a protected folder": {
			script: "rm -r .github; ln -s dir .github", held: []screen.Omission{{".github", screen.ReasonDependent}, {".github/ci", screen.ReasonProtected}},
		},
		"a folder over a protected file": {
			script: "rm CODEOWNERS; mkdir CODEOWNERS; echo x >CODEOWNERS/x",
			held:   []screen.Omission{{"CODEOWNERS", screen.ReasonProtected}, {"CODEOWNERS/x", screen.ReasonDependent}},
		},
		"links out": {
			script: "ln -s /outside abs; ln -s ../../x dir/rel; ln -s .git/config git; ln -s absent/../.. late; ln -s outside via",
			held: []screen.Omission{
				{"abs", screen.ReasonEscapingLink}, {"dir/rel", screen.ReasonEscapingLink}, {"git", screen.ReasonEscapingLink},
				{"late", screen.ReasonEscapingLink}, {"via", screen.ReasonEscapingLink},
			},
		},
		"a chain":             {script: "ln -s .. dir/up; ln -s dir/up/.. out", kept: []string{"added dir/up"}, held: []screen.Omission{{"out", screen.ReasonEscapingLink}}},
		"an old link led out": {script: "ln -s . hop", held: []screen.Omission{{"hop", screen.ReasonEscapingLink}}},
		"secrets": {
			script: "echo hunter2 >a; echo x >hunter2.txt; ln -s hunter2 link; echo more >>public", kept: []string{"modified public"},
			held: []screen.Omission{{"a", screen.ReasonSecret}, {"<secret-hidden>", screen.ReasonSecret}, {"link", screen.ReasonSecret}},
		},
		"a secret added beside an old one": {script: "echo new hunter2 >>public", held: []screen.Omission{{"public", screen.ReasonSecret}}},
		"the largest go first": {
			script: "printf %600s >big; printf %500s >fits; echo 2 >a", kept: []string{"modified a", "added fits"},
			held: []screen.Omission{{"big", screen.ReasonTooLarge}},
		},
		"a nested repository": {
			script: "echo '# x' >.gitmodules", staged: gitlink + "nested",
			held: []screen.Omission{{".gitmodules", screen.ReasonDependent}, {"nested", screen.ReasonNestedRepository}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, base := gittest.NewUpstream(t, gittest.Files{
				"a": "first\n", "dir/b": "b\n", ".github/ci": "ci\n", "CODEOWNERS": "owners\n", "public": "hunter2\n",
				"outside": "-> /outside", "old": "-> hop/../a",
				"AGENTS.md": "-> docs/rules", "docs/rules": "rules\n", ".ci": "-> ci", "ci/run": "run\n",
			})
			next := u.Sh(test.script + "; git add -A\n" + test.staged + "\ngit commit -qm next; git rev-parse HEAD")
			repo := gittest.Open(t, git.Options{URL: u.Dir}, base, next)
			screened, held, err := screen.Apply(t.Context(), repo, gittest.Must(repo.Compare(t.Context(), base, next)), rules)
			gittest.Check(t, err)
			gittest.Equal(t, "kept", gittest.Summary(screened), test.kept)
			gittest.Equal(t, "held", held, test.held)
		})
	}
}

func TestASecretIsFoundWhereALargeFileIsCut(t *testing.T) {
	t.Parallel()
	r := gittest.NewRun(t, gittest.Files{"a": "1"})
	filler := strings.Repeat("x", 1<<20)
	gittest.Files{"clean": filler + filler, "cut": filler[3:] + "hunter2" + filler, "end": filler + filler + "hunter2"}.Write(t, r.Workspace.Root())
	change, _ := r.Export()
	_, held, err := screen.Apply(t.Context(), r.Repo, change, screen.Rules{
		Secret: func(data []byte) bool { return bytes.Contains(data, []byte("hunter2")) },
	})
	gittest.Check(t, err)
	gittest.Equal(t, "held back", held, []screen.Omission{{"cut", screen.ReasonSecret}, {"end", screen.ReasonSecret}})
}
