package recipe_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

const (
	withTests = "{\n\"scripts\": {\"test\": \"jest\"}\n}\n"
	pytestAll = "python -m pytest --continue-on-collection-errors"
)

type files map[string]string

func (f files) fs() fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDetect(t *testing.T) {
	t.Parallel()
	mixed := files{"api/go.mod": "", "api/testdata/go.mod": "", "web/package.json": withTests, "examples/go.mod": "", "README.md": ""}
	for name, test := range map[string]struct {
		tree         files
		changed      string
		setup, check string // a part of the set-up, and the whole check
	}{
		"nothing":       {files{"README.md": ""}, "", "", ""},
		"Go":            {files{"go.mod": "", "Makefile": "test:\n"}, "", "go mod download", "go test ./..."},
		"pip":           {files{"requirements.txt": "", "requirements-dev.txt": "", "app.py": ""}, "", "pytest -r requirements.txt -r requirements-dev.txt", pytestAll},
		"a library":     {files{"pyproject.toml": "[build-system]\n[project.optional-dependencies]\ntest = ['a']\n"}, "", "-e '.[test]'", pytestAll},
		"setup.cfg":     {files{"setup.py": "", "setup.cfg": "[options.extras_require]\ntesting =\n  a\n"}, "", "-e '.[testing]'", pytestAll},
		"an app":        {files{"pyproject.toml": "[project]\ndependencies = ['a>=1']\n[dependency-groups]\ndev = ['b']\n"}, "", "pytest b 'a>=1'", pytestAll},
		"tox":           {files{"setup.py": "", "tox.ini": "[testenv]\ndeps =\n  freezegun\n  py27: mock\n  a>=1\n[testenv:docs]\ndeps = c\n"}, "", "pytest freezegun 'a>=1' -e", pytestAll},
		"bare Python":   {files{"tests/test_a.py": ""}, "", "pip install -q pytest", pytestAll},
		"uv":            {files{"pyproject.toml": "[project]\n[dependency-groups]\ntest = []\n", "uv.lock": ""}, "", "uv sync --frozen --inexact --group test", pytestAll},
		"Poetry":        {files{"pyproject.toml": "[tool.poetry]\n"}, "", "rm -f poetry.lock", "poetry run " + pytestAll},
		"Django":        {files{"manage.py": ""}, "", "venv", "python manage.py test"},
		"docs' tools":   {files{"go.mod": "", "requirements.txt": "", "pyproject.toml": "[tool.ruff]\n"}, "", "go mod", "go test ./..."},
		"npm":           {files{"package.json": withTests, "package-lock.json": ""}, "", "npm ci", "npm test"},
		"npm's stub":    {files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "", "--no-package-lock", ""},
		"bad JSON":      {files{"package.json": "{,}"}, "", "npm install", "npm test"},
		"bad TOML":      {files{"pyproject.toml": "[project"}, "", "pip install", pytestAll},
		"pnpm":          {files{"package.json": withTests, "pnpm-lock.yaml": ""}, "", "pnpm install --frozen-lockfile", "pnpm test"},
		"Yarn 4":        {files{"package.json": `{"packageManager": "yarn@4.1.0+sha1.0", "scripts": {"test": "x"}}`, "yarn.lock": ""}, "", `cli-dist@4.1.0 && { (yarn config set --home npmRegistryServer "$(npm config get registry)") || true; } && yarn install --immutable`, "yarn test"},
		"Rust":          {files{"Cargo.toml": "[workspace]\n"}, "", "cargo fetch", "cargo test --workspace --no-fail-fast"},
		"Make":          {files{"Makefile": "check: all\n\techo test: x\ntest := 1\n"}, "", "", "make check"},
		"Make for Node": {files{"package.json": "{}", "Makefile": "lint test:\n"}, "", "npm install", "make test"},
		"a Maven module": {files{"pom.xml": "<module>libs/a</module>\n", "libs/a/pom.xml": ""}, "libs/a/src/A.java",
			"mvn -B", "mvn -B -ntp --fail-at-end test"},
		"a Gradle project": {files{"settings.gradle": "", "gradlew": "", "app/build.gradle": ""}, "app/A.kt",
			"testClasses", "bash gradlew --no-daemon --continue test"},
		"a Node workspace": {files{"package.json": `{"workspaces": ["p/*"]}`, "yarn.lock": "", "p/a/package.json": withTests, "p/b/package.json": withTests}, "p/b/x.ts",
			"} && yarn install --frozen-lockfile", "cd p/b && yarn test"},
		"what depends on a package": {files{
			"package.json": `{"workspaces": ["p/*", "apps/*"]}`, "p/a/package.json": `{"name": "@x/a"}`, "p/other/package.json": withTests,
			"p/b/package.json":    `{"name": "b", "dependencies": {"@x/a": "*"}, "scripts": {"test": "x"}}`,
			"apps/c/package.json": `{"dependencies": {"b": "*"}, "scripts": {"test": "x"}}`,
		}, "p/a/x.js", "npm install", "(cd p/b && npm test) && (cd apps/c && npm test)"},
		"what depends on a module": {files{"a/go.mod": "module x/a\n", "b/go.mod": "module x/b\nrequire x/a v0\n", "c/go.mod": "module x/c\n"}, "a/a.go",
			"cd b", "(cd a && go test ./...) && (cd b && go test ./...)"},
		"a Go workspace": {files{"go.work": "use (\n./a\n./b\n)\n", "a/go.mod": "module x/a\n", "b/go.mod": "module x/b\n"}, "a/a.go",
			"cd b", "(cd a && go test ./...) && (cd b && go test ./...)"},
		"a crate of a workspace": {files{"Cargo.toml": "[workspace]\n", "a/Cargo.toml": ""}, "a/src/lib.rs", "cargo fetch", "cargo test --workspace --no-fail-fast"},
		"a monorepo":             {mixed, "", "(cd api && go mod", "(cd api && go test ./...) && (cd web && npm test)"},
		"one of its packages":    {mixed, "README.md web/src/a.css", "cd web && npm", "cd web && npm test"},
		"a fixture":              {mixed, "api/testdata/a.go", "cd api", "cd api && go test ./..."},
		"none of its packages":   {mixed, "README.md", "cd web", "(cd api && go test ./...) && (cd web && npm test)"},
		"Go in a Node folder":    {files{"go.mod": "", "web/package.json": withTests}, "web/embed.go", "go mod", "go test ./..."},
		"a name that is a word":  {files{"-$(x) y/go.mod": ""}, "", "go mod", "cd './-$(x) y' && go test ./..."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			changed := strings.Fields(test.changed)
			got := recipe.Detect(test.tree.fs(), changed)
			if !strings.Contains(got.Setup, test.setup) || (test.setup == "") != (got.Setup == "") || got.Check != test.check {
				t.Errorf("set-up: %s\ncheck: %s", got.Setup, got.Check)
			}
			isBash(t, got)
			windows := files{}
			for name, text := range test.tree {
				windows[name] = fromWindows(text)
			}
			if diff := cmp.Diff(got, recipe.Detect(windows.fs(), changed)); diff != "" {
				t.Errorf("with a BOM and CRLF:\n%s", diff)
			}
		})
	}
}

func fromWindows(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }

func isBash(t *testing.T, commands recipe.Recipe) {
	t.Helper()
	for _, command := range []string{commands.Setup, commands.Check} {
		if _, err := syntax.NewParser().Parse(strings.NewReader(commands.Script(command)), ""); err != nil {
			t.Errorf("%v in %s", err, command)
		}
	}
}

func TestOpenHandsScripts(t *testing.T) {
	t.Parallel()
	tree := files{
		"Makefile":                 "test:\n",
		".openhands/setup.sh":      fromWindows("#!/bin/bash\nset -e\ntouch \"$(dirname \"$0\")/ready\"\n"),
		".openhands/pre-commit.sh": "test -e .openhands/ready\n",
	}
	commands := recipe.Detect(tree.fs(), nil)
	if commands.Check != "(make test) && (bash .openhands/pre-commit.sh)" {
		t.Errorf("check: %s", commands.Check)
	}
	shell := exec.Command("bash", "-ec", commands.Setup+"\n"+commands.Checks()[1])
	shell.Dir = t.TempDir()
	must(t, os.CopyFS(shell.Dir, tree.fs()))
	must(t, shell.Run())
}

func TestScriptExportsFoldersUnderHome(t *testing.T) {
	t.Parallel()
	commands := recipe.Detect(files{"Cargo.toml": "", "pom.xml": ""}.fs(), nil)
	shell := exec.Command("bash", "-c", commands.Script("env"))
	shell.Env = []string{"HOME=/a home", "PATH=" + os.Getenv("PATH")}
	output, err := shell.Output()
	must(t, err)
	for _, variable := range []string{"PATH=/a home/.resolver/venv/bin:/a home/.local/bin:" + os.Getenv("PATH"), "CARGO_TARGET_DIR=/a home/.resolver/target"} {
		if !strings.Contains(string(output), variable+"\n") {
			t.Errorf("%s is not in:\n%s", variable, output)
		}
	}
}

func TestCovers(t *testing.T) {
	t.Parallel()
	tree := files{"a/go.mod": "", "b/go.mod": ""}.fs()
	all, one := recipe.Detect(tree, nil), recipe.Detect(tree, []string{"b/b.go"})
	if !all.Covers(one) || one.Covers(all) {
		t.Errorf("all: %s\none: %s", all.Setup, one.Setup)
	}
}

type countingFS struct {
	fs.FS
	opened *int
}

func (c countingFS) Open(name string) (fs.File, error) {
	*c.opened++
	return c.FS.Open(name)
}

func TestDetectReadsLittleOfALargeTree(t *testing.T) {
	t.Parallel()
	tree := files{}
	for i := range 1000 {
		tree[fmt.Sprintf("d%d/e%d/a.c", i%20, i)] = ""
	}
	for limit, extra := range map[int]files{250: nil, 10: {"go.mod": ""}} {
		opened, whole := 0, maps.Clone(tree)
		maps.Copy(whole, extra)
		recipe.Detect(countingFS{whole.fs(), &opened}, nil)
		if opened > limit {
			t.Errorf("opened %d files and folders, want at most %d", opened, limit)
		}
	}
}

func FuzzDetect(f *testing.F) {
	f.Add("a b", "[project]\ndependencies = ['a']\n")
	f.Add(".", `{"packageManager": "pnpm@'", "scripts": {"test": "x"}}`)
	f.Fuzz(func(t *testing.T, dir, text string) {
		if !fs.ValidPath(dir) {
			return
		}
		tree := files{}
		for _, name := range []string{"package.json", "pyproject.toml", "Cargo.toml", "pom.xml", "make/Makefile"} {
			tree[strings.TrimPrefix(dir+"/"+name, "./")] = text
		}
		isBash(t, recipe.Detect(tree.fs(), []string{dir + "/a", dir + "/make/b"}))
	})
}

func BenchmarkDetectGoSource(b *testing.B) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	must(b, err)
	tree := os.DirFS(strings.TrimSpace(string(root)) + "/src")
	for b.Loop() {
		recipe.Detect(tree, nil)
	}
}
