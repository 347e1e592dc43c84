package recipe

import (
	"path"
	"regexp"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

// cmake also holds what C and C++ have under any build tool, GoogleTest included.
var cmake = language{
	extensions: []string{".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp"},
	detect:     cmakeProject,

	isTest: isCTest,
	syntax: testSyntax{
		definition: `^(?:TYPED_)?TEST(?:_F|_P|_CASE)?\((.+)\)`,
		assertion:  `(?i:assert)|\b(EXPECT|CHECK|REQUIRE)\w*\(`,
	},
	runner: Runner{
		Env:      `export GTEST_OUTPUT="xml:$RESOLVER_PROOF/others/"`,
		Programs: []string{"ctest"},
		Shim:     ctestShim,
		Reports:  map[string]Reader{".log": rootless((*results.Set).ReadCTestLog)},
	},
}

// isCTest also knows names without a separator, such as xmltest.cpp, and the words that only end like them.
func isCTest(name string) bool {
	stem := strings.ToLower(strings.TrimSuffix(path.Base(name), path.Ext(name)))
	if hasTestName(name) || matches(stem, "*[-_]test", "*unittest", "test-*", "testsuite") {
		return true
	}
	isHeader := strings.HasPrefix(path.Ext(name), ".h")
	return !isHeader && matches(stem, "*test", "*tests") &&
		!matches(stem, "*latest", "*attest", "*contest", "*protest", "*fastest", "*shortest", "*greatest", "*selftest")
}

const ctestShim = `
[[ " $* " =~ \ (--output-junit|--build-and-test|-S|-N|--show-only|--version|--help) ]] && exec ctest "$@"
without '^--stop-on-failure$' "$@"
unhook
# GoogleTest names the tests inside a program, unless CTest runs each of them by itself.
ctest "${kept[@]}" --show-only=json-v1 2>/dev/null | grep -q gtest_filter || export GTEST_OUTPUT=xml:$proof/reports/
ctest "${kept[@]}" --output-junit "$report.xml"
end $? '<failure' "$report.xml"
`

const cmakeLists = "CMakeLists.txt"

var (
	cmakeTesting = regexp.MustCompile(`(?im)^\s*(enable_testing\s*\(|include\s*\(\s*CTest\s*\))`)
	cmakeOption  = regexp.MustCompile(`(?im)^\s*(?:cmake_dependent_)?option\s*\(\s*(\w+)`)
	// testOption matches the switch for a project's ordinary tests, and not FUZZ_TESTS or TEST_WITH_VALGRIND.
	testOption = regexp.MustCompile(`(?i)^((\w+_)?(build|enable|with)_?|[a-z0-9]+_)?(unit_?)?test(s|ing)?$`)
)

func cmakeProject(t *tree, dir string) (project, bool) {
	if !t.has(dir, cmakeLists) {
		return project{}, false
	}
	root := outermost(t, dir, cmakeLists)
	if _, hasMake := makeProject(t, root); hasMake && t.plain {
		return project{}, false
	}
	// CTest finds only the tests at and below the folder that enables them.
	for _, folder := range []string{"", "/test", "/tests"} {
		added := folder == "" || strings.Contains(t.text(root, cmakeLists), folder[1:]+")")
		if added && cmakeTesting.MatchString(t.text(root, folder, cmakeLists)) {
			return cmakeBuild(t, root, "ctest --test-dir "+buildFolder(root)+folder+" --output-on-failure"), true
		}
	}
	return project{}, false
}

// cmakeBuild returns the project whose check builds, and then runs a command.
func cmakeBuild(t *tree, root, run string) project {
	lists, build := t.text(root, cmakeLists), buildFolder(root)
	configure := "cmake -S " + Quote(relative(root)) + " -B " + build
	for _, option := range cmakeOption.FindAllStringSubmatch(lists, -1) {
		if testOption.MatchString(option[1]) {
			configure += " -D" + option[1] + "=ON"
		}
	}
	compile := "cmake --build " + build + ` --parallel "$(getconf _NPROCESSORS_ONLN)"`
	return project{
		setup:  configure + " && { " + compile + " || true; }",
		check:  compile + " && " + run,
		builds: true,
	}
}

// outermost returns the highest folder, from dir upwards, that holds a build file: the others are parts of its build.
func outermost(t *tree, dir, name string) string {
	root := dir
	for folder := range upwards(dir) {
		if t.has(folder, name) {
			root = folder
		}
	}
	return root
}

// buildFolder lies under HOME, where it outlasts a new set-up, so that only what has changed is built again.
func buildFolder(root string) string {
	name := "build"
	if root != "." {
		name += "-" + strings.ReplaceAll(root, "/", "-")
	}
	return `"$HOME"/` + Quote(path.Join(".resolver", name))
}
