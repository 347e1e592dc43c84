package worktree_test

import (
	"slices"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
	"github.com/issueresolver/issue-resolver/resolver/site/worktree"
)

func TestEveryNewPathIsExportedOrNamed(t *testing.T) {
	t.Parallel()
	const (
		caches  = "mkdir -p src/__pycache__ node_modules/x; touch src/__pycache__/a.pyc node_modules/x/i.js a.o; "
		program = `printf '\177ELF' >app; chmod +x app; `
	)
	product := func(paths ...string) (left []screen.Omission) {
		for _, path := range paths {
			left = append(left, screen.Omission{Path: path, Reason: screen.ReasonBuildProduct})
		}
		return left
	}
	allCaches := product("a.o", "node_modules/", "src/__pycache__/")
	for name, test := range map[string]struct {
		setup, script string
		written       string
		files         []string
		left          []screen.Omission
	}{
		"a folder is renamed build": {script: "mv tools build", files: []string{"renamed build/run.sh from tools/run.sh"}},
		"names that people use too": {
			script: "for d in build coverage dist target venv; do mkdir $d; echo $d >$d/a; done",
			files:  []string{"added build/a", "added coverage/a", "added dist/a", "added target/a", "added venv/a"},
		},
		"folders that tools have marked": {
			script: `mkdir -p env/bin t build/lib/src coverage/lcov-report html; echo '*' >html/.gitignore; cp src/a.py build/lib/src
				touch env/pyvenv.cfg env/bin/python t/CACHEDIR.TAG t/x html/index.html
				cd coverage; touch add.js lcov.info lcov-report/sort-arrow-sprite.png lcov-report/index.html`,
			files: []string{"added coverage/add.js"},
			left:  product("build/lib/", "coverage/lcov-report/", "coverage/lcov.info", "env/", "html/", "t/"),
		},
		"ignored files": {
			script: "mkdir -p out/__pycache__ many.gen; touch a.gen out/a out/__pycache__/a.pyc many.gen/{1..11}",
			left: []screen.Omission{
				{Path: "a.gen", Reason: screen.ReasonIgnored}, {Path: "many.gen/", Reason: screen.ReasonIgnored}, {Path: "out/__pycache__/", Reason: screen.ReasonBuildProduct}, {Path: "out/a", Reason: screen.ReasonIgnored},
			},
		},
		"forced": {
			script: "mkdir out; echo 1 >a.gen; echo 2 >out/a; touch out/b; echo a.gen out/a | xargs git add -f; echo 3 >>a.gen",
			files:  []string{"added a.gen", "added out/a"}, left: []screen.Omission{{Path: "out/b", Reason: screen.ReasonIgnored}},
		},
		"forced, then removed":        {script: "touch a.gen; git add -f a.gen; rm a.gen"},
		"forced, then committed":      {script: "touch a.gen; git add -f a.gen; git commit -qm x", files: []string{"added a.gen"}},
		"git mv to an ignored name":   {script: "git mv kept.gen new.gen", files: []string{"renamed new.gen from kept.gen"}},
		"git mv into a cache":         {script: "mkdir .tox; git mv tools .tox/", files: []string{"renamed .tox/tools/run.sh from tools/run.sh"}},
		"git rm --cached":             {script: "git rm -q --cached kept.gen", files: []string{"deleted kept.gen"}},
		"git rm --cached, taken back": {script: "git rm -q --cached src/a.py; git add -A"},
		"git rm --cached, edited": {
			script: "git rm -q --cached kept.gen; echo 2 >kept.gen", files: []string{"deleted kept.gen"}, left: []screen.Omission{{Path: "kept.gen", Reason: screen.ReasonUnstaged}},
		},
		"git rm, written anew": {script: "git rm -q kept.gen; echo 2 >kept.gen", files: []string{"modified kept.gen"}},
		"mv to an ignored folder": {
			script: "mv tools out", files: []string{"deleted tools/run.sh"}, left: []screen.Omission{{Path: "out/run.sh", Reason: screen.ReasonMoved}},
		},
		"mv of a compiled file": {script: "mv lib/blob.o src", files: []string{"renamed src/blob.o from lib/blob.o"}},
		"git add -A":            {script: caches + "git add -A", left: allCaches},
		"git add -f .":          {script: caches + "git add -f .", left: allCaches},
		"git add *":             {script: caches + "git add * 2>/dev/null || true", left: allCaches},
		"git add of a parent":   {script: caches + "git add src", left: allCaches},
		"git add of a program":  {script: program + "git add app", files: []string{"added app"}},
		"a program in passing":  {script: program + "git add -A", left: product("app")},
		"git add by name": {
			script: caches + `git add -A; git -C . add ./"a.o"; cd node_modules; git add x`,
			files:  []string{"added a.o", "added node_modules/x/i.js"}, left: product("src/__pycache__/"),
		},
		"a damaged index":       {script: "touch b; echo x >.git/index", files: []string{"added b"}},
		"a written report":      {script: "touch coverage.xml", written: "coverage.xml", files: []string{"added coverage.xml"}},
		"set-up's, left as is":  {setup: "mkdir out .venv; touch out/a .venv/a made", script: "git add -A"},
		"set-up's, added":       {setup: "touch made; echo 2 >>src/a.py", script: "git add made src/a.py", files: []string{"added made", "modified src/a.py"}},
		"set-up's cache, built": {setup: "mkdir .venv; touch .venv/a", script: "echo 1 >.venv/a", left: product(".venv/")},
		"set-up's cache, moved into": {
			setup: "mkdir .venv; touch .venv/a", script: "mv kept.gen .venv", files: []string{"deleted kept.gen"}, left: product(".venv/"),
		},
		"set-up's cache, written": {
			setup: "mkdir .venv; touch .venv/a", script: "echo 1 >.venv/a", written: ".venv/a",
			left: []screen.Omission{{Path: ".venv/a", Reason: screen.ReasonInCache}, {Path: ".venv/", Reason: screen.ReasonBuildProduct}},
		},
		"set-up's, changed": {
			setup: "mkdir out; touch out/a out/same made", script: "echo 1 | tee out/a out/new made",
			left: []screen.Omission{{Path: "made", Reason: screen.ReasonSetupEdited}, {Path: "out/a", Reason: screen.ReasonSetupEdited}, {Path: "out/new", Reason: screen.ReasonIgnored}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := gittest.NewRun(t, gittest.Files{
				".gitignore": "*.gen\nout/\n.venv\n", "pyproject.toml": "", "package.json": "{}", "Cargo.toml": "",
				"tools/run.sh": "run\n", "kept.gen": "kept\n", "src/a.py": "a\n", "lib/blob.o": "blob\n",
			})
			if test.setup != "" {
				r.Agent(test.setup)
				gittest.Check(t, r.Tree.Snapshot(t.Context(), r.Workspace))
			}
			r.Agent(test.script)
			mentions := append(worktree.Mentions(test.script, r.Workspace.Root()), worktree.Mention{worktree.Written, test.written})
			change, left, err := r.Tree.Export(t.Context(), r.Workspace, "", mentions...)
			gittest.Check(t, err)
			left = slices.DeleteFunc(left, func(omission screen.Omission) bool { return omission.Reason == screen.ReasonSetup })
			gittest.Equal(t, "files", gittest.Summary(change), test.files)
			gittest.Equal(t, "left out", append(left, gittest.Must(r.Tree.ChangedCaches(t.Context(), r.Workspace))...), test.left)
		})
	}
}

func TestOnlyPlainWordsNameAPath(t *testing.T) {
	t.Parallel()
	script := `cd x && git add 'a b' c\ d /repo/e ../f $X "$(touch ran)" <(ls) {1..999999999}; ls g; git status h`
	gittest.Equal(t, "mentions", worktree.Mentions(script, "/repo"), []worktree.Mention{{worktree.Staged, "a b"}, {worktree.Staged, "c d"}, {worktree.Staged, "e"}, {worktree.Staged, "f"}})
}
