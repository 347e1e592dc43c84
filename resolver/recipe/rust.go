package recipe

import (
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

var rust = language{
	extensions: []string{".rs"},
	detect:     rustProject,

	manifests: []manifest{{
		files: []string{"Cargo.toml"},
		dependencyKeys: []string{
			"dependencies", "dev-dependencies", "build-dependencies", "target", "patch", "replace",
			"workspace.dependencies",
		},
		testKeys: []string{
			"test", "lib.test", "lib.doctest", "lib.harness", "package.autotests", "features.default",
			"workspace.members", "workspace.exclude", "profile.test",
		},
	}},
	lockFiles: []string{"Cargo.lock"},

	inlineTests: rustTestModule,
	testConfigs: []string{"nextest.toml", ".cargo/config.toml"},
	syntax: testSyntax{
		attribute: []string{`^#\[(?:\w+::)*(?:test|rstest)\b`},
		function:  []string{"\\bfn (\\w+)"},
		skip:      []string{`#\[(ignore|should_panic)`},
		imports:   []string{`^use( |$)`},
		directive: []string{`^#\[`},
	},
	products: products{files: []string{"*.profraw"}},
	runner: Runner{
		Programs: []string{"cargo"},
		Shim:     cargoShim,
		Reports: map[string]Reader{
			".cargo": func(tests *results.Set, report io.Reader, _ string) error { return tests.ReadCargo(report) },
		},
	},
}

// rustTestModule matches a file's own tests, as rustfmt lays them out: from
// #[cfg(test)] and "mod" at the margin to the next brace there.
var rustTestModule = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^#\[cfg\((?:all\()?test\b.*\]\s*(?:#\[.*\]\s*)*` +
		`(?:pub(?:\(\w+\))? )?mod \w+(?:;|\s*\{(?:.*\}\s*$|(?s:.*?)^\}))`)
})

const cargoShim = `
[[ " $* " == *" test "* || $1 == t ]] || exec cargo "$@"
local -a kept=()
local argument
for argument; do
	# These would take the names of the tests out of the output.
	case $argument in -q | --quiet | --nocapture | --no-capture) ;; *) kept+=("$argument") ;; esac
done
export CARGO_TERM_COLOR=never CARGO_TERM_QUIET=false
cargo() { command cargo "$@" 2>&1; }
record cargo "${kept[@]}"
`

// rustProject builds in set-up, for the same reason as goProject.
func rustProject(t *tree, dir string) (project, bool) {
	if !t.has(dir, "Cargo.toml") {
		return project{}, false
	}
	test := "cargo test"
	if t.document(dir, "Cargo.toml").has("workspace") {
		test += " --workspace"
	}
	p := project{
		setup: inFolder(dir, "cargo fetch && { "+test+" --no-run || true; }"),
		check: inFolder(dir, test+" --no-fail-fast"),
	}
	if !strings.Contains(t.text(".gitignore")+t.text(dir, ".gitignore"), "target") {
		p.folders = map[string]string{"CARGO_TARGET_DIR": ".resolver/target"}
	}
	return p, true
}
