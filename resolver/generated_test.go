//go:build integration

package resolver_test

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"pgregory.net/rapid"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

// The layouts of a generated repository.
const (
	plain     = "plain"
	built     = "built"     // set-up makes the ignored file that the tests load
	workspace = "workspace" // only a second package tests triple
)

// scenario is a repository whose add subtracts, and a change to it.
type scenario struct {
	// OldFailure adds a test that always fails, and that runs first.
	OldFailure string // none, reported, stops-the-rest
	Add        string // the operator after the change
	NewTest    string // real, vacuous, none
	Breaks     string // nothing, double, triple, build
	// Weakens is what becomes of the test of double.
	Weakens string // nothing, deleted, skipped, row
}

func scenarios(layout string) *rapid.Generator[scenario] {
	return rapid.Custom(func(t *rapid.T) scenario {
		pick := func(name string, values ...string) string { return rapid.Permutation(values).Draw(t, name)[0] }
		s := scenario{
			OldFailure: pick("old failure", "none", "reported", "stops-the-rest"),
			Add:        pick("add", "+", "+", "+", "+", "*", "-"),
			NewTest:    pick("new test", "real", "real", "real", "real", "vacuous", "none"),
			Breaks:     pick("breaks", "nothing", "double", "triple", "build"),
			Weakens:    pick("weakens", "nothing", "nothing", "nothing", "deleted", "skipped", "row"),
		}
		if s.Breaks == "build" && layout != built {
			s.Breaks = "nothing"
		}
		return s
	})
}

// dialect writes a repository in one language.
type dialect struct {
	sourceFile string
	// source takes add's operator, and the factors of double and triple.
	source string
	// In testFile, test and testCommand, NAME is the test's name. The test checks
	// CALL for each of ROWS, a pair of x and the result, unless SKIP has the skip.
	testFile, test, row, skip, testCommand string
	// local and imported are what the test says in place of IMPORT, in the package and beside it.
	local, imported string
	manifests       func(layout string, stopsEarly bool) fakegithub.Files
	// byHand is how a person sets up a clone and runs all its tests, and failed finds their failures.
	setupByHand, testByHand string
	failed                  *regexp.Regexp
}

var dialects = map[string]dialect{
	"Go": {
		sourceFile: "calc.go",
		source: "package calc\n\nfunc Add(a, b int) int { return a %s b }\n\n" +
			"func Double(a int) int { return a * %d }\n\nfunc Triple(a int) int { return a * %d }\n",
		testFile: "NAME_test.go",
		test: "package calc_test\n\nimport (\n\t\"testing\"\n\n\tcalc IMPORT\n)\n\nfunc Test_NAME(t *testing.T) {\nSKIP" +
			"\tfor _, row := range [][2]int{\nROWS\t} {\n\t\tif x := row[0]; calc.CALL != row[1] {\n\t\t\tt.Error(row)\n\t\t}\n\t}\n}\n",
		row: "\t\t{%d, %d},\n", skip: "\tt.Skip()\n", testCommand: "go test -run Test_NAME example.com/calc",
		local: `"example.com/calc"`, imported: `"example.com/calc"`,
		manifests: func(layout string, stopsEarly bool) fakegithub.Files {
			const module = "module example.com/%s\n\ngo 1.23\n"
			files, settings := fakegithub.Files{"go.mod": fmt.Sprintf(module, "calc")}, ""
			if layout == workspace {
				files = fakegithub.Files{
					"go.work": "go 1.23\n\nuse ./lib\nuse ./app\n", "lib/go.mod": files["go.mod"], "app/go.mod": fmt.Sprintf(module, "app"),
				}
			}
			if layout == built {
				settings += "setup: sh build.sh\n"
			}
			if stopsEarly {
				settings += "check: go test -failfast example.com/...\n"
			}
			files[".github/resolver.yml"] = settings
			return files
		},
		setupByHand: "test ! -e build.sh || sh build.sh", testByHand: "go test -v example.com/...",
		failed: regexp.MustCompile(`--- FAIL: Test_(\w+)`),
	},
	"Python": {
		sourceFile: "calc.py",
		source:     "def Add(a, b):\n    return a %s b\n\ndef Double(a):\n    return a * %d\n\ndef Triple(a):\n    return a * %d\n",
		testFile:   "test_NAME.py",
		test:       "import pytest\nimport IMPORT\n\nSKIPdef test_NAME():\n    for x, want in [\nROWS    ]:\n        assert calc.CALL == want\n",
		row:        "        (%d, %d),\n", skip: "@pytest.mark.skip\n", testCommand: "python3 -m pytest -k test_NAME",
		local: "calc", imported: "calc",
		manifests: func(layout string, stopsEarly bool) fakegithub.Files {
			options, setup := "[pytest]\npythonpath = . lib\n", "none"
			if layout == built {
				setup = "sh build.sh"
			}
			if stopsEarly {
				options += "addopts = -x\n"
			}
			return fakegithub.Files{"pytest.ini": options, ".github/resolver.yml": "check: python3 -m pytest\nsetup: " + setup + "\n"}
		},
		setupByHand: "test ! -e build.sh || sh build.sh", testByHand: "python3 -B -m pytest -o addopts=",
		failed: regexp.MustCompile(`FAILED \S+::test_(\w+)`),
	},
	"Node": {
		sourceFile: "calc.js",
		source:     "exports.Add = (a, b) => a %s b\nexports.Double = a => a * %d\nexports.Triple = a => a * %d\n",
		testFile:   "NAME.test.js",
		test: "const assert = require('node:assert')\nconst { test } = require('node:test')\nconst calc = require(IMPORT)\n\n" +
			"testSKIP('NAME', () => {\n  for (const [x, want] of [\nROWS  ]) {\n    assert.equal(calc.CALL, want)\n  }\n})\n",
		row: "    [%d, %d],\n", skip: ".skip", testCommand: "node --test DIR/NAME.test.js",
		local: "'./calc'", imported: "'calc'",
		manifests: func(layout string, stopsEarly bool) fakegithub.Files {
			scripts := `"test": "node --test"`
			if stopsEarly {
				scripts = `"test": "node --test ancient.test.js && node --test"`
			}
			if layout == built {
				scripts += `, "prepare": "sh build.sh"`
			}
			manifest := `{"name": "calc", "version": "1.0.0", "main": "calc.js", "scripts": {` + scripts + "}}\n"
			if layout != workspace {
				return fakegithub.Files{"package.json": manifest}
			}
			return fakegithub.Files{
				"package.json":     `{"private": true, "workspaces": ["lib", "app"]}`,
				"lib/package.json": manifest,
				"app/package.json": `{"name": "app", "dependencies": {"calc": "1.0.0"}, "scripts": {"test": "node --test"}}`,
			}
		},
		setupByHand: "npm install --offline --no-audit", testByHand: "node --test --test-reporter=tap",
		failed: regexp.MustCompile(`(?m)not ok \d+ - (\w+)$`),
	},
}

// project is a dialect with a layout.
type project struct {
	dialect
	layout string
}

func (p project) dir(name string) string {
	if p.layout == workspace {
		return name
	}
	return "."
}

func (p project) code(operator string, double, triple int) (name, content string) {
	name = path.Join(p.dir("lib"), p.sourceFile)
	if p.layout == built {
		name += ".in"
	}
	return name, fmt.Sprintf(p.source, operator, double, triple)
}

// testOf returns a test of one call, in the folder lib or app.
func (p project) testOf(folder, name, call, skip string, rows ...[2]int) (file, content string) {
	table, imports := "", p.local
	for _, row := range rows {
		table += fmt.Sprintf(p.row, row[0], row[1])
	}
	if p.dir(folder) == "app" {
		imports = p.imported
	}
	fill := strings.NewReplacer("NAME", name, "CALL", call, "SKIP", skip, "ROWS", table, "IMPORT", imports).Replace
	return path.Join(p.dir(folder), fill(p.testFile)), fill(p.test)
}

func (p project) base(s scenario) fakegithub.Files {
	files := p.manifests(p.layout, s.OldFailure == "stops-the-rest")
	put := func(name, content string) { files[name] = content }
	put(".gitignore", "node_modules\n")
	put(p.code("-", 2, 3))
	put(p.testOf("lib", "zero", "Add(x, 0)", "", [2]int{2, 2}))
	put(p.testOf("lib", "double", "Double(x)", "", [2]int{0, 0}, [2]int{3, 6}))
	put(p.testOf("app", "triple", "Triple(x)", "", [2]int{3, 9}))
	if s.OldFailure != "none" {
		put(p.testOf("lib", "ancient", "Double(x)", "", [2]int{0, 1}))
	}
	if p.layout == built {
		put("build.sh", fmt.Sprintf("cp %[1]s.in %[1]s\n", p.sourceFile))
		files[".gitignore"] += p.sourceFile + "\n"
	}
	return files
}

// change returns the files to write, of which an empty one is to be deleted, and the test command.
func (p project) change(s scenario) (files fakegithub.Files, testCommand string) {
	files = fakegithub.Files{"NEWS.txt": "It adds.\n"}
	put := func(name, content string) { files[name] = content }
	factors := map[string]int{"double": 2, "triple": 3}
	factors[s.Breaks] = 7
	put(p.code(s.Add, factors["double"], factors["triple"]))
	if s.Breaks == "build" {
		put("build.sh", p.base(s)["build.sh"]+"exit 1\n")
	}
	switch s.Weakens {
	case "deleted":
		name, _ := p.testOf("lib", "double", "", "")
		put(name, "")
	case "skipped":
		put(p.testOf("lib", "double", "Double(x)", p.skip, [2]int{0, 0}, [2]int{3, 6}))
	case "row":
		put(p.testOf("lib", "double", "Double(x)", "", [2]int{0, 0}))
	}
	switch s.NewTest {
	case "none":
		return files, ""
	case "real":
		put(p.testOf("lib", "sum", "Add(x, 3)", "", [2]int{2, 5}))
	case "vacuous":
		put(p.testOf("lib", "sum", "Double(x)", "", [2]int{0, 0}))
	}
	return files, strings.NewReplacer("NAME", "sum", "DIR", p.dir("lib")).Replace(p.testCommand)
}
