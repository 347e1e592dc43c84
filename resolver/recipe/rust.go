package recipe

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

var rust = language{
	extensions: []string{".rs"},
	detect:     rustProject,
	workspace:  workspace{manifest: "Cargo.toml", name: crateName},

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
		definition: `^[ \t]*#\[(?:\w+::)*(?:test|rstest)\b(?s:.*?)\bfn (\w+)`,
		assertion:  `\bassert\w*!|#\[case`,
	},
	products: products{files: []string{"*.profraw"}},
	runner: Runner{
		Programs: []string{"cargo"},
		Shim:     cargoShim,
		Reports:  map[string]Reader{".cargo": rootless((*results.Set).ReadCargo)},
	},
}

// rustTestModule matches a file's own tests, as rustfmt lays them out: from
// #[cfg(test)] and "mod" at the margin to the next brace there.
var rustTestModule = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^#\[cfg\((?:all\()?test\b.*\]\s*(?:#\[.*\]\s*)*` +
		`(?:pub(?:\(\w+\))? )?mod \w+(?:;|\s*\{(?:.*\}\s*$|(?s:.*?)^\}))`)
})

const cargoShim = `
if [[ " $* " =~ \ nextest\ (run|r)\  ]]; then
	local argument added=
	printf '[profile.default.junit]\npath = "%s"\n' "$report.xml" >"$proof/$$.toml"
	for argument; do
		case $argument in --fail-fast | --no-fail-fast | --max-fail=*) ;; *) kept+=("$argument") ;; esac
		if [[ ! $added && $argument =~ ^(run|r)$ ]]; then
			added=1 && kept+=(--no-fail-fast "--tool-config-file=resolver:$proof/$$.toml")
		fi
	done
	unhook
	cargo "${kept[@]}"
	end $? '<(failure|error)' "$report.xml"
fi
[[ " $* " == *" test "* || $1 == t ]] || exec cargo "$@"
local argument tested=
for argument; do
	# These would take the names of the tests out of the output.
	case $argument in -q | --quiet | --nocapture | --no-capture | --no-fail-fast) ;; *) kept+=("$argument") ;; esac
	[[ $tested || ($argument != test && $argument != t) ]] || { tested=1 && kept+=(--no-fail-fast); }
done
export CARGO_TERM_COLOR=never CARGO_TERM_QUIET=false
cargo() { command cargo "$@" 2>&1; }
record cargo '^test .* FAILED$' "${kept[@]}"
`

// rustProject builds in set-up, for the same reason as goProject.
func rustProject(t *tree, dir string) (project, bool) {
	if !t.has(dir, "Cargo.toml") {
		return project{}, false
	}
	dir = cargoRoot(t, dir)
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

// cargoRoot finds the workspace that a crate is built in, so that the crates that use it are too.
func cargoRoot(t *tree, dir string) string {
	for folder := range upwards(dir) {
		if !t.has(folder, "Cargo.toml") {
			continue
		}
		manifest := t.document(folder, "Cargo.toml")
		excludes := func(name string) bool { return strings.HasPrefix(dir+"/", path.Join(folder, name)+"/") }
		if manifest.has("workspace") && !slices.ContainsFunc(manifest.strings("workspace.exclude"), excludes) {
			return folder
		}
	}
	return dir
}

func crateName(t *tree, dir string) string { return t.document(dir, "Cargo.toml").text("package.name") }
