package recipe_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

func TestDetectTaskFiles(t *testing.T) {
	t.Parallel()
	workspace := func(script string) files {
		return files{
			"package.json":     `{"workspaces": ["p/*"], "scripts": {"test": "npm run unit", "unit": "vitest run"}}`,
			"p/a/package.json": `{"scripts": {"test": "` + script + `", "build": "rollup -c"}}`,
		}
	}
	const cmake = "option(A_BUILD_TESTS \"\" OFF)\noption(A_BUILD_FUZZ_TESTS \"\" OFF)\ninclude(CTest)\n"
	for name, test := range map[string]struct {
		tree         files
		changed      string
		setup, check string // a part of the set-up, and the start of the check
	}{
		"an own runner":        {files{"setup.py": "", "runtests.py": ""}, "", "-e .", "python runtests.py"},
		"tox":                  {files{"setup.py": "", "tox.ini": "[testenv]\ncommands =\n  lint: ruff\n  pytest\n"}, "", "--notest", "tox run -e py"},
		"tox for linters only": {files{"setup.py": "", "tox.ini": "[testenv]\ncommands =\n  lint: ruff check\n"}, "", "pytest -e .", pytestAll},
		"tox in TOML":          {files{"pyproject.toml": "[project]\n[tool.tox.env_run_base]\ncommands = [['a']]\n"}, "", "--notest", "tox run"},
		"nox":                  {files{"setup.py": "", "noxfile.py": "def lint(session):\n  pass\ndef tests(session):\n"}, "", "--no-deps -e .", "nox -s tests"},
		"Hatch":                {files{"pyproject.toml": "[project]\n[tool.hatch.envs.test.scripts]\nrun = 'a'\n"}, "", "hatch env find test", "hatch run test:run"},
		"Hatch with a matrix":  {files{"pyproject.toml": "[project]\n[tool.hatch.envs.test]\ndependencies = ['b']\nscripts.run = 'a'\nmatrix = [{}]\n"}, "", "pytest b", pytestAll},
		"PDM":                  {files{"pyproject.toml": "[project]\n", "pdm.lock": ""}, "", "pdm install", pytestAll},
		"just":                 {files{"justfile": "tests := 'a'\ntest-one name:\n\n@test *args: build\n  b\n"}, "", "rust-just", "just test"},
		"Bun":                  {files{"package.json": withTests, "bun.lock": ""}, "", "bun install --frozen-lockfile", "bun run test"},
		"Bun with no script":   {files{"package.json": "{}", "bun.lockb": ""}, "", "bun@1", "bun test"},
		"Bun for the tests":    {files{"package.json": `{"scripts": {"test": "bun test"}}`}, "", "bun@1", "npm test"},
		"Deno":                 {files{"deno.json": `{"test": {"include": ["a"]}}`}, "", "deno install", "deno test --allow-all"},
		"a Deno task":          {files{"package.json": "{}", "deno.jsonc": "// a\n{\"tasks\": {\"test\": \"b\"}}"}, "", "deno@2", "deno task test"},
		"CMake":                {files{"Makefile": "test:\n", "CMakeLists.txt": cmake, "src/CMakeLists.txt": ""}, "src/a.c", "build -DA_BUILD_TESTS=ON &&", "cmake --build"},
		"Meson":                {files{"meson.build": "subdir('tests')\n"}, "", "meson setup", "meson test"},
		"a script that builds": {workspace("npm run build && tsc"), "p/a/a.ts", "npm install", "npm test"},
		"a script that tests":  {workspace("npm run build && jest"), "p/a/a.ts", "npm install", "cd p/a && npm test"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			changed := strings.Fields(test.changed)
			got := recipe.Detect(test.tree.fs(), changed)
			if !strings.Contains(got.Setup, test.setup) || !strings.HasPrefix(got.Check, test.check) {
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

func TestATableIsNoPartOfTheTestAboveIt(t *testing.T) {
	t.Parallel()
	const first = "test('a', () => {});\n"
	if got := recipe.Tests("a.test.js", first+"describe.each([1, 2])('%s', () => {});\n")["a"]; got != first {
		t.Errorf("got %q", got)
	}
}
