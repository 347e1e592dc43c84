//go:build integration

package proof_test

import (
	"context"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/resolver/proof"
)

// language is a repository whose add function subtracts, and ways to change it.
type language struct {
	base files
	// code and test return files; ok is an expression that the test asserts.
	code     func(expression string) files
	test     func(name, ok string) files
	command  string
	name     func(test string) string // as the runner reports it
	missing  files                    // new code and its test, which cannot load before
	commands []string                 // other ways to run the test "add"
	brief    bool                     // only the right fix, for a second package manager
	whole    bool                     // also the mistakes that are judged alike for every runner
}

// setUp gives a rig with the detected commands, in real sandboxes.
func setUp(t *testing.T, base files) *rig {
	t.Helper()
	return newRig(t, base, settings{sandbox: sandbox.Namespaces})
}

func (l language) run(t *testing.T) {
	t.Parallel()
	old := l.test("old", "add(2, 2) == 5")
	base := l.base.with(l.code("a - b")).with(l.test("zero", "add(5, 0) == 5")).with(old)
	r := setUp(t, base)
	fix := l.code("a + b").with(l.test("add", "add(1, 2) == 3"))
	fixed, preexisting := []string{l.name("add")}, []string{l.name("old")}
	deletion := maps.Clone(fix)
	for name := range old {
		deletion[name] = gone
	}
	stories := []story{
		{name: "a right fix", change: fix, command: l.command, verdict: proof.Proven, fixed: fixed, preexisting: preexisting},
		{name: "a test of new code", change: l.missing, command: l.command, verdict: proof.Checked, cause: proof.NewCode, preexisting: preexisting},
		{name: "a wrong fix behind a masked status", change: fix.with(l.code("a * b")), command: l.command + " | tail -1; true", verdict: proof.Failing, cause: proof.TestFails, preexisting: preexisting},
		{name: "a vacuous test", change: fix.with(l.test("add", "add(0, 0) == 0")), command: l.command, verdict: proof.Checked, cause: proof.PassesBefore, preexisting: preexisting},
		{name: "a deleted failing test", change: deletion, command: l.command, verdict: proof.Checked, cause: proof.HiddenFailure, fixed: fixed, flags: "deleted-test"},
	}
	switch {
	case l.brief:
		stories = stories[:1]
	case !l.whole:
		stories = stories[:3]
	}
	for _, command := range l.commands {
		other := stories[0]
		other.name, other.command = command, command
		stories = append(stories, other)
	}
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) { r.tell(t, s) })
	}
}

func TestAnEndlessLoopBeforeLeavesTimeForTheCheck(t *testing.T) {
	t.Parallel()
	change := shellFix().with(files{"tests/new": "grep fixed code || sleep 600"})
	r := newRig(t, shellRepository(), settings{check: "bash run", sandbox: sandbox.Namespaces})
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	report, err := r.prove(ctx, t, change, "bash run new")
	must(t, err)
	story{verdict: proof.Checked, cause: proof.SlowBefore, stages: "after before check base"}.check(t, report)
}

func pytest(base files, folder string) language {
	code := func(expression string) files {
		return files{folder + "calc/__init__.py": "def add(a: int, b: int) -> int:\n    return " + expression + "\n"}
	}
	return language{
		base: base, code: code, command: "pytest tests/test_add.py",
		test: func(name, ok string) files {
			return files{"tests/test_" + name + ".py": "from calc import add\n\n\ndef test_" + name + "() -> None:\n    assert " + ok + "\n"}
		},
		name: func(test string) string { return "tests.test_" + test + ".test_" + test },
		missing: files{
			folder + "calc/__init__.py": code("a - b")[folder+"calc/__init__.py"] + "ONE: int = 1\n",
			"tests/test_add.py":         "import calc\n\n\ndef test_one() -> None:\n    assert calc.ONE == 1\n",
		},
	}
}

const pyproject = "[project]\nname = \"calc\"\nversion = \"1\"\nrequires-python = \">=3.10\"\ndependencies = [\"six\"]\n"

const setuptools = "[build-system]\nrequires = [\"setuptools\"]\nbuild-backend = \"setuptools.build_meta\"\n"

func TestPytest(t *testing.T) {
	l := pytest(files{"pyproject.toml": pyproject + setuptools}, "src/")
	l.whole = true
	l.commands = []string{"python -c 'import six' && PYTHONPATH=src python -m pytest -q -k test_add; pytest -k zero", "pytest -k test_add --junitxml=/tmp/own.xml"}
	l.run(t)
}

func TestPoetry(t *testing.T) {
	l := pytest(files{"pyproject.toml": pyproject + "[tool.poetry]\n"}, "src/")
	l.brief, l.commands = true, []string{"poetry run pytest -k test_add"}
	l.run(t)
}

func TestUV(t *testing.T) {
	// With no dependencies, a lock file names no registry.
	l := pytest(files{
		"pyproject.toml": strings.Replace(pyproject, `"six"`, "", 1) + setuptools,
		"uv.lock":        "version = 1\nrequires-python = \">=3.10\"\n\n[[package]]\nname = \"calc\"\nversion = \"1\"\nsource = { editable = \".\" }\n",
	}, "src/")
	l.brief, l.commands = true, []string{"uv run pytest -k test_add"}
	l.run(t)
}

func unittest() language {
	l := pytest(files{"tests/__init__.py": ""}, "")
	l.test = func(name, ok string) files {
		return files{"tests/test_" + name + ".py": "import unittest\nfrom calc import add\n\n\nclass Case(unittest.TestCase):\n    def test_" + name +
			"(self) -> None:\n        with self.subTest():\n            self.assertTrue(" + ok + ")\n"}
	}
	l.name = func(test string) string { return "tests.test_" + test + ".Case.test_" + test }
	l.missing["tests/test_add.py"] = strings.Replace(l.test("add", "ONE")["tests/test_add.py"], "import add", "import ONE", 1)
	l.command = "PYTHONPATH=. python -m unittest tests.test_add"
	return l
}

func TestUnittest(t *testing.T) {
	l := unittest()
	// pytest would report the subtests in its own way.
	l.base["manage.py"] = "import unittest\n\nunittest.main(None, argv=['test', 'discover'])\n"
	l.run(t)
}

func node(manifest, imports string, base files) language {
	test := func(name, ok string) files {
		return files{"test/" + name + ".test.js": imports + "const assert = require('node:assert');\nconst { add, one } = require('../calc');\n\n" +
			"describe('calc', () => {\n  it('" + name + "', () => {\n    assert.ok(" + ok + ");\n  });\n});\n"}
	}
	code := func(expression string) files {
		return files{"calc.js": "/** @type {(a: number, b: number) => number} */\nexports.add = (a, b) => " + expression + ";\n"}
	}
	return language{
		base: files{"package.json": manifest, ".gitignore": "node_modules\n"}.with(base), code: code, test: test,
		name:    func(test string) string { return "test/" + test + ".test.js > calc > " + test },
		missing: test("add", "one() == 1").with(files{"calc.js": code("a - b")["calc.js"] + "exports.one = () => 1;\n"}),
	}
}

const nodeTest = "const { describe, it } = require('node:test');\n"

func TestNode(t *testing.T) {
	l := node(`{"scripts": {"test": "node --test --test-reporter=dot"}}`, nodeTest, nil)
	l.command, l.commands = "node --test test/add.test.js", []string{"npm test", "node test/add.test.js"}
	l.run(t)
}

func TestJest(t *testing.T) {
	l := node(`{"scripts": {"test": "NODE_OPTIONS=--no-warnings jest"}, "devDependencies": {"jest": "30.5.2"}}`, "", nil)
	l.command, l.commands = "npx jest add.test", []string{"npm test -- -t add"}
	l.run(t)
}

func TestVitestWithPnpm(t *testing.T) {
	l := node(`{"packageManager": "pnpm@10.18.0", "scripts": {"test": "vitest --globals"}, "devDependencies": {"vitest": "3.2.7"}}`, "", nil)
	l.command = "pnpm exec vitest --globals add.test"
	l.run(t)
}

func TestAnOldVitest(t *testing.T) {
	l := node(`{"scripts": {"test": "vitest run --globals"}, "devDependencies": {"vitest": "0.34.6"}}`, "", nil)
	l.command, l.brief = "npm test -- add.test", true
	l.run(t)
}

func TestMochaWithYarn(t *testing.T) {
	l := node(`{"packageManager": "yarn@1.22.22", "scripts": {"test": "mocha -R dot"}, "devDependencies": {"mocha": "11.8.0"}}`, "", nil)
	l.command = "yarn test test/add.test.js"
	l.run(t)
}

func TestNodeWithYarn(t *testing.T) {
	l := node(`{"scripts": {"test": "node --test"}}`, nodeTest, files{"yarn.lock": "# THIS IS AN AUTOGENERATED FILE. DO NOT EDIT THIS FILE DIRECTLY.\n# yarn lockfile v1\n\n\n"})
	l.command, l.brief = "yarn test", true
	l.run(t)
}

func rust() language {
	code := func(expression string) files {
		return files{"src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 {\n    " + expression + "\n}\n"}
	}
	test := func(name, ok string) files {
		return files{"tests/" + name + ".rs": "use calc::*;\n\n#[test]\nfn " + name + "_works() {\n    assert!(" + ok + ");\n}\n"}
	}
	return language{
		base: files{
			"Cargo.toml": "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
			"Cargo.lock": "# This file is automatically @generated by Cargo.\n# It is not intended for manual editing.\nversion = 4\n\n[[package]]\nname = \"calc\"\nversion = \"0.1.0\"\n",
		},
		code: code, test: test, command: "cargo test -q --test add -- --nocapture",
		name:    func(test string) string { return test + "::" + test + "_works" },
		missing: test("add", "ONE == 1").with(files{"src/lib.rs": code("a - b")["src/lib.rs"] + "pub const ONE: i32 = 1;\n"}),
	}
}

func TestRust(t *testing.T) { rust().run(t) }

func TestRustTestsBesideTheCode(t *testing.T) {
	t.Parallel()
	l := rust()
	library := func(expression, tests string) files {
		return files{"src/lib.rs": l.code(expression)["src/lib.rs"] + "\n#[cfg(test)]\nmod tests {\n    use super::*;\n" + tests + "}\n"}
	}
	setUp(t, l.base.with(library("a - b", ""))).tell(t, story{
		change:  library("a + b", "    #[test]\n    fn adds() {\n        assert_eq!(add(1, 2), 3);\n    }\n"),
		command: "cargo test adds", verdict: proof.Proven, fixed: []string{"calc::tests::adds"},
	})
}

func java(base files, command string) language {
	class := func(test string) string { return strings.ToUpper(test[:1]) + test[1:] + "Test" }
	code := func(expression string) files {
		return files{"src/main/java/Calc.java": "class Calc {\n  static int add(int a, int b) { return " + expression + "; }\n}\n"}
	}
	test := func(name, ok string) files {
		return files{"src/test/java/" + class(name) + ".java": "public class " + class(name) + " {\n  @org.junit.Test\n  public void " + name +
			"() {\n    org.junit.Assert.assertTrue(Calc." + ok + ");\n  }\n}\n"}
	}
	return language{
		base: base, code: code, test: test, command: command,
		name:    func(test string) string { return class(test) + "." + test },
		missing: test("add", "ONE == 1").with(code("a - b; }\n  static int ONE;\n  static { ONE = 1")),
	}
}

func TestMaven(t *testing.T) {
	java(files{"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>calc</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version><scope>test</scope></dependency></dependencies>
</project>`}, "mvn -q test -Dtest=AddTest").run(t)
}

func TestGradle(t *testing.T) {
	l := java(files{
		".gitignore":      "build\n.gradle\n",
		"settings.gradle": "rootProject.name = 'calc'\n",
		"build.gradle":    "plugins { id 'java' }\nrepositories { mavenCentral() }\ndependencies { testImplementation 'junit:junit:4.13.2' }\n",
	}, "gradle --no-daemon test --tests AddTest")
	l.brief = true
	l.run(t)
}
