//go:build integration

package proof_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/resolver/proof"
)

func TestWhatNpmPreparesIsBuiltFromEachTree(t *testing.T) {
	t.Parallel()
	test := func(name, ok string) string {
		return "const add = require('../dist/add');\nrequire('node:test').test('" + name + "', () => require('node:assert').ok(" + ok + "));\n"
	}
	code := func(expression string) files { return files{"src/add.js": "module.exports = (a, b) => " + expression} }
	r := setUp(t, code("a - b").with(files{
		"package.json": `{"scripts": {"prepare": "node --check src/add.js && cp -R src dist", "test": "node --test"}}`,
		".gitignore":   "dist\nnode_modules\n", "test/zero.js": test("zero", "add(5, 0) == 5"),
	}))
	added, fixed := files{"test/sum.js": test("sum", "add(1, 2) == 3")}, []string{"test/sum.js > sum"}
	const command = "node --test test/sum.js"
	r.tell(t, story{change: added.with(code("a + b")), command: command, verdict: proof.Proven, fixed: fixed})
	r.tell(t, story{change: added.with(code("3")), command: command, verdict: proof.Failing, cause: proof.CheckFails, fixed: fixed})
	r.tell(t, story{change: code("a +"), verdict: proof.Failing, cause: proof.SetupFails, output: "SyntaxError"})
}

func TestACExtensionIsBuiltFromEachTree(t *testing.T) {
	t.Parallel()
	code := func(answer string) files {
		return files{"calc.c": `#include <Python.h>
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "calc"};
PyMODINIT_FUNC PyInit_calc(void) {
	PyObject *module = PyModule_Create(&definition);
	PyModule_AddIntConstant(module, "ANSWER", ` + answer + `);
	return module;
}
`}
	}
	setUp(t, code("41").with(files{
		"setup.py":   "from setuptools import Extension, setup\n\nsetup(name='calc', ext_modules=[Extension('calc', ['calc.c'])], py_modules=[])\n",
		".gitignore": "*.so\nbuild\n", "tests/test_a.py": "import calc\n\n\ndef test_a():\n    assert calc.ANSWER == 42\n",
	})).tell(t, story{change: code("42"), command: "pytest", verdict: proof.Proven, fixed: []string{"tests.test_a.test_a"}})
}

func TestAFileThatAManifestNamesMustStay(t *testing.T) {
	t.Parallel()
	setUp(t, files{
		"pyproject.toml": "[project]\nname = 'calc'\nversion = '1'\nreadme = 'README.md'\n" +
			"[build-system]\nrequires = ['hatchling']\nbuild-backend = 'hatchling.build'\n",
		"README.md": "Words.", "calc/__init__.py": "", "tests/test_a.py": "def test_a():\n    pass\n",
	}).tell(t, story{
		change:  files{"README.md": gone, "docs/index.md": "Words."},
		verdict: proof.Failing, cause: proof.SetupFails, output: "README.md",
	})
}

func TestPytestHidesNoRegression(t *testing.T) {
	t.Parallel()
	const tests = "from calc import add\n\n\ndef test_add():\n    assert add(5, 0) == 5\n"
	code := func(expression string) files {
		return files{"calc.py": "def add(a, b):\n    return " + expression + "\n"}
	}
	r := setUp(t, code("a - b").with(files{
		"pytest.ini": "[pytest]\naddopts = -x\n", "test_a.py": "def test_ok():\n    pass\n\n\ndef test_old():\n    assert 0\n", "test_b.py": tests,
	}))
	old := []string{"test_a.test_old"}
	r.tell(t, story{name: "behind -x", change: code("3"), verdict: proof.Failing, cause: proof.CheckFails, preexisting: old})
	r.tell(t, story{
		name: "shadowed", change: code("3").with(files{"test_b.py": tests + "\n\ndef test_add():\n    assert add(1, 2) == 3\n"}),
		command: "python -m pytest test_b.py", verdict: proof.Proven, fixed: []string{"test_b.test_add"}, preexisting: old, flags: "changed-test",
	})
}

func TestAnOldFailureHidesNothingInAnNpmScript(t *testing.T) {
	t.Parallel()
	for runner, dependency := range map[string]string{"node --test": "", "jest --bail": `"jest": "30.5.2"`, "mocha --bail": `"mocha": "11.8.0"`, "mocha -b": `"mocha": "3.4.1"`} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			imports := map[bool]string{true: nodeTest}[dependency == ""]
			l := node(`{"scripts": {"test": "`+runner+` test/old.test.js && `+runner+` test/zero.test.js"}, "devDependencies": {`+dependency+`}}`, imports, nil)
			base := l.base.with(l.code("a - b")).with(l.test("old", "false"))
			// The hook's options must not reach the tests.
			r := setUp(t, base.with(l.test("zero", "add(5, 0) == 5 && !process.argv.includes('--json')")))
			old := []string{l.name("old")}
			r.tell(t, story{change: l.code("a + b"), verdict: proof.Checked, cause: proof.NoTestCommand, preexisting: old})
			r.tell(t, story{change: l.code("3"), verdict: proof.Failing, cause: proof.CheckFails, preexisting: old})
		})
	}
}

func TestACargoWorkspaceMustStillCompile(t *testing.T) {
	t.Parallel()
	crate := func(name string) string {
		return "[package]\nname = \"" + name + "\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
	}
	const tests = "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn works() {}\n}\n"
	setUp(t, files{
		"Cargo.toml": "[workspace]\nmembers = [\"a\", \"b\"]\n", ".gitignore": "target\nCargo.lock\n",
		"a/Cargo.toml": crate("a"), "a/src/lib.rs": "pub fn one() {}\n" + tests,
		"b/Cargo.toml": crate("b") + "[dependencies]\na = { path = \"../a\" }\n", "b/src/lib.rs": "pub use a::one;\n",
	}).tell(t, story{change: files{"a/src/lib.rs": "pub fn two() {}\n" + tests}, verdict: proof.Failing, cause: proof.CheckFails, output: "a::one"})
}

func TestARefusedDownloadIsNotBlamedOnTheChange(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the host was reached") }))
	defer server.Close()
	r := newRig(t, shellRepository().with(files{"fetch": ""}), settings{setup: "bash fetch", check: "bash run", sandbox: sandbox.Namespaces})
	report := r.tell(t, story{
		change: files{"fetch": "curl --fail --noproxy '' " + server.URL}, verdict: proof.Unverified, cause: proof.DownloadRefused,
	})
	if draft := report.Draft(); !strings.Contains(draft.Reason, "127.0.0.1") || report.Feedback() != nil {
		t.Errorf("%+v", draft)
	}
}
