package checkout

import (
	"slices"
	"testing"
)

func TestEveryNewPathIsExportedOrNamed(t *testing.T) {
	t.Parallel()
	const (
		caches  = "mkdir -p src/__pycache__ node_modules/x; touch src/__pycache__/a.pyc node_modules/x/i.js a.o; "
		program = `printf '\177ELF' >app; chmod +x app; `
	)
	product := func(paths ...string) (left []Omission) {
		for _, path := range paths {
			left = append(left, Omission{path, ReasonBuildProduct})
		}
		return left
	}
	allCaches := product("a.o", "node_modules/", "src/__pycache__/")
	for name, test := range map[string]struct {
		setup, script string
		written       string
		files         []string
		left          []Omission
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
			left: []Omission{
				{"a.gen", ReasonIgnored}, {"many.gen/", ReasonIgnored}, {"out/__pycache__/", ReasonBuildProduct}, {"out/a", ReasonIgnored},
			},
		},
		"forced": {
			script: "mkdir out; echo 1 >a.gen; echo 2 >out/a; touch out/b; echo a.gen out/a | xargs git add -f; echo 3 >>a.gen",
			files:  []string{"added a.gen", "added out/a"}, left: []Omission{{"out/b", ReasonIgnored}},
		},
		"forced, then removed":        {script: "touch a.gen; git add -f a.gen; rm a.gen"},
		"forced, then committed":      {script: "touch a.gen; git add -f a.gen; git commit -qm x", files: []string{"added a.gen"}},
		"git mv to an ignored name":   {script: "git mv kept.gen new.gen", files: []string{"renamed new.gen from kept.gen"}},
		"git mv into a cache":         {script: "mkdir .tox; git mv tools .tox/", files: []string{"renamed .tox/tools/run.sh from tools/run.sh"}},
		"git rm --cached":             {script: "git rm -q --cached kept.gen", files: []string{"deleted kept.gen"}},
		"git rm --cached, taken back": {script: "git rm -q --cached src/a.py; git add -A"},
		"git rm --cached, edited": {
			script: "git rm -q --cached kept.gen; echo 2 >kept.gen", files: []string{"deleted kept.gen"}, left: []Omission{{"kept.gen", ReasonUnstaged}},
		},
		"git rm, written anew": {script: "git rm -q kept.gen; echo 2 >kept.gen", files: []string{"modified kept.gen"}},
		"mv to an ignored folder": {
			script: "mv tools out", files: []string{"deleted tools/run.sh"}, left: []Omission{{"out/run.sh", ReasonMoved}},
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
			left: []Omission{{".venv/a", ReasonInCache}, {".venv/", ReasonBuildProduct}},
		},
		"set-up's, changed": {
			setup: "mkdir out; touch out/a out/same made", script: "echo 1 | tee out/a out/new made",
			left: []Omission{{"made", ReasonSetupEdited}, {"out/a", ReasonSetupEdited}, {"out/new", ReasonIgnored}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRun(t, files{
				".gitignore": "*.gen\nout/\n.venv\n", "pyproject.toml": "", "package.json": "{}", "Cargo.toml": "",
				"tools/run.sh": "run\n", "kept.gen": "kept\n", "src/a.py": "a\n", "lib/blob.o": "blob\n",
			})
			if test.setup != "" {
				r.agent(test.setup)
				check(t, r.tree.Snapshot(t.Context(), r.ws))
			}
			r.agent(test.script)
			mentions := append(Mentions(test.script, r.ws.Root()), Mention{Written, test.written})
			change, left, err := r.tree.Export(t.Context(), r.ws, "", mentions...)
			check(t, err)
			left = slices.DeleteFunc(left, func(omission Omission) bool { return omission.Reason == ReasonSetup })
			equal(t, "files", summary(change), test.files)
			equal(t, "left out", append(left, must(r.tree.ChangedCaches(t.Context(), r.ws))...), test.left)
		})
	}
}

func TestOnlyPlainWordsNameAPath(t *testing.T) {
	t.Parallel()
	script := `cd x && git add 'a b' c\ d /repo/e ../f $X "$(touch ran)" <(ls) {1..999999999}; ls g; git status h`
	equal(t, "mentions", Mentions(script, "/repo"), []Mention{{Staged, "a b"}, {Staged, "c d"}, {Staged, "e"}, {Staged, "f"}})
}
