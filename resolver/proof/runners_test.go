//go:build integration

package proof_test

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/resolver/proof"
)

// script puts a command behind the runner, which an old failure must not keep from running.
func script(command, dependencies string) string {
	return `{"scripts": {"test": "` + command + ` && echo done"}, "devDependencies": {` + dependencies + `}}`
}

// flat is a Node package whose tests are in no group.
func flat(manifest, start, end string) language {
	l := node(manifest, "", nil)
	l.test = func(name, ok string) files {
		return files{"test/" + name + ".test.js": "const { add, one } = require('../calc');\n" +
			strings.NewReplacer("NAME", name, "OK", ok).Replace(start+"\n"+end+"\n")}
	}
	l.name = func(test string) string { return "test/" + test + ".test.js > " + test }
	l.missing = l.missing.with(l.test("add", "one() == 1"))
	return l
}

func TestAVA(t *testing.T) {
	l := flat(script("c8 ava --fail-fast", `"ava": "6.4.1", "c8": "10.1.3"`), "const test = require('ava');", "test('NAME', (t) => {\n  t.true(OK);\n});")
	l.base[".gitignore"] += "coverage\n"
	l.command, l.brief = "npx ava test/add.test.js", true
	l.run(t)
}

func TestUvu(t *testing.T) {
	l := flat(script("make unit", `"uvu": "0.5.6"`), "const { test } = require('uvu');\nconst assert = require('uvu/assert');", "test('NAME', () => {\n  assert.ok(OK);\n});\ntest.run();")
	l.base["Makefile"] = "unit:\n\tuvu -b test\n\ttrue\n"
	l.command, l.commands = "npx uvu test add", []string{"node test/add.test.js"}
	l.run(t)
}

func TestNodeTap(t *testing.T) {
	l := flat(script("tap --no-coverage --bail", `"tap": "16.3.10"`), "const t = require('tap');", "t.test('NAME', async (t) => {\n  t.ok(OK);\n});")
	l.command, l.brief = "npx tap --no-coverage test/add.test.js", true
	l.run(t)
}

func TestAnUnreadableReportIsNoPass(t *testing.T) {
	t.Parallel()
	const check = `node --test; echo '{' >"$RESOLVER_PROOF/reports/half.jest"`
	l := node("{}", nodeTest, nil)
	r := newRig(t, l.base.with(l.code("a - b")).with(l.test("zero", "add(5, 0) == 5")), settings{setup: "true", check: check})
	r.tell(t, story{
		change: l.code("a + b").with(l.test("add", "add(1, 2) == 3")), command: "node --test", fixed: []string{l.name("add")},
		verdict: proof.Unverified, cause: proof.CutShort, preexisting: []string{"a report that cannot be read"},
	})
}

func TestJust(t *testing.T) {
	l := node("", nodeTest, files{"package.json": gone, "justfile": "test *files:\n  node --test {{files}}\n"})
	l.command, l.brief = "just test test/add.test.js", true
	l.run(t)
}

func TestBun(t *testing.T) {
	l := node(`{"packageManager": "bun@1.5.0", "scripts": {"test": "bun test --bail && echo done"}}`, "const { describe, it } = require('bun:test');\n", nil)
	l.command = "bun test add"
	l.run(t)
}

func TestDeno(t *testing.T) {
	code := func(expression string) files {
		return files{"calc.ts": "export const add = (a: number, b: number) => " + expression + ";\n"}
	}
	test := func(name, ok string) files {
		function, _, _ := strings.Cut(ok, "(")
		return files{name + "_test.ts": "import { " + function + " } from './calc.ts';\n\nDeno.test('" + name + "', () => {\n  if (!(" + ok + ")) throw new Error('wrong');\n});\n"}
	}
	language{
		base: files{"deno.jsonc": "{\n// how to test\n\"tasks\": {\"test\": \"deno test\"}}"}, code: code, test: test,
		command: "deno test add_test.ts", name: func(test string) string { return test + "_test.ts > " + test },
		missing: test("add", "one() == 1").with(files{"calc.ts": code("a - b")["calc.ts"] + "export const one = () => 1;\n"}),
	}.run(t)
}

// c is a library with a program for each test.
func c(base files) language {
	return language{
		base: base, brief: true, name: func(test string) string { return test },
		code: func(expression string) files {
			return files{"calc.c": "int add(int a, int b) { return " + expression + "; }\n"}
		},
		test: func(name, ok string) files {
			return files{"tests/" + name + ".c": "int add(int, int);\nint main(void) { return !(" + ok + "); }\n"}
		},
	}
}

const cmakeStart = "cmake_minimum_required(VERSION 3.16)\nproject(calc C)\nenable_testing()\nadd_library(calc calc.c)\n"

const cmakeTests = `option(CALC_BUILD_TESTS "" OFF)
if(CALC_BUILD_TESTS)
  file(GLOB tests tests/*.c)
  foreach(file ${tests})
    get_filename_component(name ${file} NAME_WE)
    add_executable(${name} ${file})
    target_link_libraries(${name} calc)
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
endif()
`

func TestCTest(t *testing.T) {
	l := c(files{"CMakeLists.txt": cmakeStart + cmakeTests})
	l.command = "ctest --test-dir ~/.resolver/build -R add"
	// Make calls CTest by its path.
	l.commands = []string{"cmake -B out -DCALC_BUILD_TESTS=ON && cd out && make add && make test ARGS='-R add'"}
	l.run(t)
}

func TestGoogleTest(t *testing.T) {
	t.Parallel()
	l := c(files{"CMakeLists.txt": cmakeStart + `enable_language(CXX)
find_package(GTest REQUIRED)
add_executable(all_tests tests/all.cc)
target_link_libraries(all_tests calc GTest::gtest_main)
add_test(NAME all COMMAND all_tests)
`})
	tests := func(more string) files {
		return files{"tests/all.cc": "#include <gtest/gtest.h>\nextern \"C\" int add(int, int);\nTEST(Calc, Zero) { EXPECT_EQ(add(5, 0), 5); }\n" + more}
	}
	r := setUp(t, l.base.with(l.code("a - b")).with(tests("")))
	r.tell(t, story{
		change:  l.code("a + b").with(tests("TEST(Calc, Add) { EXPECT_EQ(add(1, 2), 3); }\n")),
		command: "~/.resolver/build/all_tests", verdict: proof.Proven, fixed: []string{"Calc.Add"},
	})
}

func TestMeson(t *testing.T) {
	l := c(files{"meson.build": `project('calc', 'c')
foreach name : ['add', 'old', 'zero']
  test(name, executable(name, 'calc.c', 'tests' / name + '.c'))
endforeach
`})
	l.base = l.base.with(l.test("add", "add(0, 0) == 0"))
	l.command, l.name = "meson test -C ~/.resolver/build add", func(test string) string { return "calc.calc:" + test }
	l.run(t)
}

func TestPythonTaskFiles(t *testing.T) {
	t.Parallel()
	for name, tasks := range map[string]files{
		"tox":   {"tox.ini": "[testenv]\ndeps = pytest\n  coverage\nsetenv = PYTHONPATH = tests\ncommands =\n  coverage run -m pytest -x {posargs}\n  python -V\n"},
		"nox":   {"noxfile.py": "import nox\n\n\n@nox.session(python=['3.8', '3.9'])\ndef tests(session):\n    session.install('.', 'pytest')\n    session.run('pytest', env={'PYTHONPATH': ''})\n"},
		"hatch": {"hatch.toml": "[envs.default]\ndependencies = ['pytest']\n[envs.default.scripts]\ntest = ['pytest {args}', 'python -V']\n"},
		"pdm":   {"pyproject.toml": pyproject + setuptools + "[tool.pdm.scripts]\ntest = 'pytest'\n"},
	} {
		t.Run(name, func(t *testing.T) {
			l := pytest(files{"pyproject.toml": pyproject + setuptools}.with(tasks), "src/")
			l.brief = true
			l.run(t)
		})
	}
}

func TestAnOwnRunnerWithItsOwnResults(t *testing.T) {
	l := unittest()
	l.base["runtests.py"] = "import sys, unittest\n\nresult = unittest.TestResult()\nunittest.TestLoader().discover('.').run(result)\nsys.exit(not result.wasSuccessful())\n"
	l.brief = true
	l.run(t)
}
