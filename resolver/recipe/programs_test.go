package recipe_test

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

func TestTestsAreFoundWithoutAWorkflow(t *testing.T) {
	t.Parallel()
	const script = "#!/bin/sh\n"
	for want, tree := range map[string]files{
		"prove -lr t":       {"Makefile.PL": "", "lib/A.pm": "", "t/a.t": ""},
		"&& make test":      {"Makefile.PL": "", "lib/A.pm": "", "A.xs": "", "t/a.t": ""},
		"bash run_tests.sh": {"run_tests.sh": script, "latest.sh": script},
		"bats --tap test":   {"test/a.bats": ""},
		"make check":        {"Makefile": "check:\n", "test.sh": script},
		`( -name a_test \)`: {"test/CMakeLists.txt": "add_executable(demo a.c)\nadd_executable(a_test b.c)"},
		"build/tests --out": {"CMakeLists.txt": "add_subdirectory(tests)", "tests/CMakeLists.txt": "enable_testing()"},
	} {
		if got := recipe.Detect(tree.fs(), nil).Check; !strings.Contains(got, want) {
			t.Errorf("the check %q lacks %q", got, want)
		}
	}
}

func TestTheLastRecipeRunsNoScriptOfADependency(t *testing.T) {
	t.Parallel()
	tree := files{"package.json": `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "*"}}`}
	all := recipe.Candidates(tree.fs(), nil)
	if len(all) != 2 || all[1].Setup != all[0].Setup+" --ignore-scripts" {
		t.Errorf("%+v", all)
	}
}

func TestATestOfCNeedsNoSeparatorInItsName(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]bool{"jsontest.cpp": true, "test-a.c": true, "latest.c": false, "bittest.h": false} {
		if recipe.IsTest(name) != want {
			t.Errorf("%s is a test: want %t", name, want)
		}
	}
}

func TestAChangedPackageThatCIDoesNotTestJoinsTheCheck(t *testing.T) {
	t.Parallel()
	tree := files{
		"go.mod": "module a", "inner/go.mod": "module b", "examples/go.mod": "module c",
		"Cargo.toml": "[package]\nname = 'a'\n[workspace]\n", "member/Cargo.toml": "[package]\nname = 'b'\n",
		ciFile: ciOf(ciJob("test", "", "go test -v ./...", "cargo test")),
	}.fs()
	const own = "(go test -v ./...) && (cargo test)"
	for changed, want := range map[string]string{
		"sub/a.go": own, "examples/a.go": own, "src/lib.rs": own,
		"inner/a.go":        own + " && (cd inner && go test ./...)",
		"member/src/lib.rs": own + " && (cargo test --workspace --no-fail-fast)",
	} {
		if got := recipe.Candidates(tree, []string{changed})[0].Check; got != want {
			t.Errorf("for %s: %q, want %q", changed, got, want)
		}
	}
}
