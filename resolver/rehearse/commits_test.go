package rehearse

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/gittest"
)

func TestWhichCommitsAreReplayed(t *testing.T) {
	t.Parallel()
	const inline = "fn f() -> u8 { 1 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {}\n}\n"
	test := func(name string) string { return "def test_" + name + "():\n    assert f()\n" }
	u, first := gittest.NewUpstream(t, gittest.Files{"a.py": "0", "test_a.py": test("a"), "src/lib.rs": inline})
	both := u.Commit(gittest.Files{"a.py": "1", "test_a.py": test("b")})
	u.Commit(gittest.Files{"README.md": "x", "setup.py": "x", "test_a.py": test("c")})
	rust := u.Commit(gittest.Files{"src/lib.rs": strings.NewReplacer("1", "2", "fn a", "fn b").Replace(inline)})
	source := u.Commit(gittest.Files{"a.py": "2"})
	u.Sh("git checkout -qb topic")
	u.Commit(gittest.Files{"a.py": "3", "test_a.py": test("d")})
	u.Commit(gittest.Files{"a.py": "4"})
	u.Sh("git checkout -q - && git merge -q --no-ff -m merge topic")
	merge := strings.TrimSpace(u.Sh("git rev-parse HEAD"))
	shallow, partial, empty := t.TempDir(), t.TempDir(), t.TempDir()
	u.Sh("git config uploadpack.allowFilter true && git clone -q --filter=blob:none file://$PWD " + partial +
		" && git clone -q --depth=1 file://$PWD " + shallow + " && git init -q " + empty)

	for name, c := range map[string]struct {
		options Options
		want    []string
		says    string
	}{
		"the latest":       {Options{Clone: u.Dir, Last: 2}, []string{merge, rust}, ""},
		"too few":          {Options{Clone: u.Dir, Last: 9}, []string{merge, rust, both}, "only 3 found"},
		"named":            {Options{Clone: u.Dir, Commits: []string{"HEAD~", source[:7]}}, []string{source}, ""},
		"a first commit":   {Options{Clone: u.Dir, Commits: []string{first}}, nil, "is a first commit"},
		"a range":          {Options{Clone: u.Dir, Commits: []string{"HEAD~2..HEAD"}}, nil, "does not name one commit"},
		"an option":        {Options{Clone: u.Dir, Commits: []string{"--all"}}, nil, "does not name one commit"},
		"shallow":          {Options{Clone: shallow, Last: 3}, []string{merge}, "only tried on HEAD. This clone is shallow"},
		"named in shallow": {Options{Clone: shallow, Commits: []string{"HEAD"}}, nil, "git fetch --unshallow"},
		"partial":          {Options{Clone: partial, Last: 3}, nil, "partial clone"},
		"empty":            {Options{Clone: empty, Last: 3}, nil, "no commit yet"},
		"no repository":    {Options{Clone: t.TempDir(), Last: 3}, nil, "not in a git repository"},
	} {
		commits, said, err := choose(t.Context(), c.options, t.TempDir())
		if err != nil {
			said = err.Error()
		}
		var ids []string
		for _, commit := range commits {
			ids = append(ids, commit.ID)
		}
		gittest.Equal(t, name, ids, c.want)
		if !strings.Contains(said, c.says) || c.says == "" && said != "" {
			t.Errorf("%s: said %q", name, said)
		}
		if name == "the latest" && len(commits) > 0 && commits[0].Parent != source {
			t.Error("a merge is not replayed on its first parent")
		}
	}
}
