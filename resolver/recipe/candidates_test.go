package recipe_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

const ciFile = ".github/workflows/ci.yml"

// ciJob writes a job whose steps follow a checkout. A step without a key of its own is a script.
func ciJob(id, keys string, steps ...string) string {
	job := fmt.Sprintf("  %s:\n    %s\n    steps:\n      - uses: actions/checkout@v4\n", id, keys)
	for _, step := range steps {
		if !strings.HasPrefix(step, "{") {
			step = fmt.Sprintf("{run: %q}", step)
		}
		job += "      - " + step + "\n"
	}
	return job
}

func ciOf(jobs ...string) string { return "on: pull_request\njobs:\n" + strings.Join(jobs, "") }

func gateCommands(r recipe.Recipe) []string {
	var commands []string
	for _, gate := range r.Gates {
		commands = append(commands, gate.Command)
	}
	return commands
}

func TestWorkflowsGiveTheRecipe(t *testing.T) {
	t.Parallel()
	const bin = `export PATH="$PWD/node_modules/.bin:$PATH" && `
	for name, c := range map[string]struct {
		files             files
		check             string
		gates             []string
		setup, notInSetup []string
		notRun            string
	}{
		"installs, tests and gates are told apart, and nothing uploads": {
			files: files{
				"package.json": `{"scripts": {"test": "xo && ava", "build": "tsc", "dist": "tsc && npm publish"}}`,
				ciFile: ciOf(ciJob("test", "", "npm ci && npm run build", "npm run dist",
					"curl -F file=@a https://example.com", "npm test")),
			},
			check: bin + "ava", gates: []string{bin + "xo"}, notRun: "outside service",
			setup: []string{"npm ci", "npm run build"}, notInSetup: []string{"dist", "curl"},
		},
		"an unknown command gets no internet": {
			files: files{ciFile: ciOf(ciJob("test", "", "frobnicate", "go test ./..."))},
			check: "{ ({ (frobnicate) || true; }) && (go test ./...); }", notInSetup: []string{"frobnicate"},
		},
		"the same tests run once": {
			files: files{ciFile: ciOf(ciJob("test", "", "cargo test", "cargo test --all-features", "cargo test --doc"))},
			check: "(cargo test --all-features) && (cargo test --doc)", notRun: "one configuration",
		},
		"a further script that starts no known runner is a gate": {
			files: files{
				"package.json": `{"scripts": {"test": "jest", "test:edge": "edge-runtime a.js"}}`,
				ciFile:         ciOf(ciJob("test", "", "npm run test:edge", "npm test")),
			},
			check: "npm test", gates: []string{"npm run test:edge"},
		},
		"one ordinary Linux leg is taken, and the gates of the others": {
			files: files{ciFile: ciOf(ciJob("test", "runs-on: ${{ matrix.os }}\n    strategy: {matrix: {"+
				"os: [windows-latest, ubuntu-latest], tags: [nightly, old, plain], exclude: [{tags: old}], "+
				"include: [{tags: nightly, vet: true}]}}",
				"go test -tags ${{ matrix.tags }} -o ${{ matrix.os }}", "{if: matrix.vet, run: go vet}",
				"{if: \"github.event_name == 'push'\", run: gofmt -l .}"))},
			check: "go test -tags plain -o ubuntu-latest", gates: []string{"go vet"},
		},
		"steps get no secret and no text of the event": {
			files: files{ciFile: ciOf(ciJob("test", "env: {KEY: '${{ secrets.KEY }}', TITLE: '${{ github.head_ref }}'}",
				"pytest", "ruff check ${{ github.event.pull_request.title }}", `mypy "$TITLE"`))},
			check: "pytest", notRun: "needs a secret",
		},
		"pip installs into the recipe's environment, in place": {
			files: files{ciFile: ciOf(ciJob("test", "",
				"python -m venv .venv\nsource .venv/bin/activate\npip install --user '.[test]'", ".venv/bin/pytest"))},
			check: "pytest", setup: []string{".resolver/venv", "pip install -e '.[test]'"}, notInSetup: []string{"activate"},
		},
		"a comparison keeps the step that wrote the files": {
			files: files{ciFile: ciOf(ciJob("format", "", "gofmt -w .", "git diff --exit-code"))},
			gates: []string{"gofmt -w .", "{ (gofmt -w .) && (git diff --exit-code); }"},
		},
		"a test program keeps the comparison of its output": {
			files: files{ciFile: ciOf(ciJob("a", "", "./tests.sh > out", "diff out expected"))},
			check: "{ (./tests.sh >out) && (diff out expected); }",
		},
		"programs of different names are different tests": {
			files: files{ciFile: ciOf(ciJob("a", "", "make", "./a_test", "./b_test"))},
			check: "(./a_test) && (./b_test)",
		},
		"builds for tests that are left out are no gates": {
			files: files{ciFile: ciOf(ciJob("a", "", "cmake -B a", "ctest --test-dir a", "cmake -B b", "ctest --test-dir b"))},
			check: "ctest --test-dir a", notInSetup: []string{"-B b"},
		},
		"GCC is preferred": {
			files: files{ciFile: ciOf(ciJob("a", "strategy: {matrix: {cc: [clang, gcc]}}", "make test CC=${{ matrix.cc }}"))},
			check: "make test CC=gcc",
		},
		"the runner's tools are installed": {
			files: files{ciFile: ciOf(ciJob("a", "", "uvx ruff check", "just test"))},
			check: "just test", gates: []string{"uvx ruff check"}, setup: []string{"{uv,uvx}", "rust-just"},
		},
		"what Maven does beyond the tests is a gate": {
			files: files{ciFile: ciOf(ciJob("a", "", "mvn -B -pl :a verify javadoc:jar"))},
			check: "mvn -B -pl :a test", gates: []string{"mvn -B -pl :a verify javadoc:jar"},
		},
		"Deno downloads at set-up": {
			files: files{"deno.json": "{}", ciFile: ciOf(ciJob("a", "", "deno test"))},
			check: "deno test", setup: []string{"deno install"},
		},
		"an audit after the tests is left out": {
			files: files{"package.json": `{"scripts": {"test": "tape a.js", "posttest": "npx npm@10 audit"}}`},
			check: "npm run --if-present pretest && npm test --ignore-scripts",
		},
		"a fixer is no gate": {
			files: files{ciFile: ciOf(ciJob("a", "", "npm run lint:fix", "npm test"))},
			check: "npm test", notRun: "rewrites files",
		},
		"set-up compiles with the race detector, and a linter for a limited time": {
			files: files{ciFile: ciOf(ciJob("a", "", "go test -race ./..."), ciJob("b", "", "go install a.test/b@v1", "golint"))},
			check: "go test -race ./...", gates: []string{"golint"},
			setup: []string{"go test -race -exec true", `timeout "${` + recipe.ToolSeconds},
		},
		"set-up compiles with the tests' features and variables": {
			files: files{ciFile: ciOf(ciJob("a", "env: {RUSTFLAGS: -Dwarnings}", "cargo test --features a"))},
			check: "export RUSTFLAGS=-Dwarnings && cargo test --features a",
			setup: []string{"RUSTFLAGS=-Dwarnings && cargo test --no-run --features a"},
		},
		"a script is not the program of the same name": {
			files: files{"scripts/test": "#!/bin/sh\npytest\n", ciFile: ciOf(ciJob("a", "", "scripts/test"))},
			check: "scripts/test",
		},
		"a step that may fail is no gate": {
			files: files{ciFile: ciOf(ciJob("a", "", "go test", "{run: go vet, continue-on-error: true}"))},
			check: "go test", notRun: "lets it fail",
		},
		"local actions and workflows are followed": {
			files: files{
				ciFile: "on: [pull_request]\njobs: {a: {uses: ./.github/workflows/b.yml, with: {dir: api}}}",
				".github/workflows/b.yml": "on: workflow_call\njobs:\n" +
					ciJob("b", "", "{uses: ./act, with: {dir: '${{ inputs.dir }}'}}"),
				"act/action.yml": "inputs: {flag: {default: -short}}\nruns: {using: composite, steps: [" +
					"{run: 'go test ${{ inputs.flag }}', shell: bash, working-directory: '${{ inputs.dir }}'}]}",
			},
			check: "cd api && go test -short",
		},
		"a cycle ends": {
			files: files{
				ciFile:           ciOf(ciJob("a", "", "{uses: ./act}")),
				"act/action.yml": "runs: {using: composite, steps: [{uses: ./act}, {uses: ./act}, {uses: ./act}]}",
			},
			notRun: "too deeply nested",
		},
		"a malformed workflow is named": {files: files{ciFile: "a: &a [*a]"}, notRun: "cannot be read"},
		"pre-commit needs no workflow": {
			files: files{".pre-commit-config.yaml": ""}, setup: []string{"pre-commit install-hooks"},
			gates: []string{"SKIP=no-commit-to-branch pre-commit run --all-files"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := recipe.Candidates(c.files.fs(), nil)[0]
			if got.Check != c.check || !slices.Equal(gateCommands(got), c.gates) {
				t.Errorf("check %q and gates %q, want %q and %q", got.Check, gateCommands(got), c.check, c.gates)
			}
			for _, text := range slices.Concat(c.setup, c.notInSetup) {
				if want := slices.Contains(c.setup, text); strings.Contains(got.Setup, text) != want {
					t.Errorf("%q in the set-up should be %t: %s", text, want, got.Setup)
				}
			}
			if !strings.Contains(fmt.Sprint(got.NotRun), c.notRun) {
				t.Errorf("no step is left out with %q: %v", c.notRun, got.NotRun)
			}
			windows := files{}
			for name, content := range c.files {
				windows[name] = fromWindows(content)
			}
			if diff := cmp.Diff(got, recipe.Candidates(windows.fs(), nil)[0]); diff != "" {
				t.Errorf("saved on Windows, the recipe differs:\n%s", diff)
			}
		})
	}
}

func TestCandidatesKeepTheirOrderAndTheirGates(t *testing.T) {
	t.Parallel()
	tree := files{
		"package.json": `{"scripts": {"test": "jest"}}`,
		".github/workflows/copilot-setup-steps.yml": "on: workflow_dispatch\njobs:\n" +
			ciJob("copilot-setup-steps", "", "npm ci --ignore-scripts"),
		ciFile: "on: {pull_request: {paths: ['**.js', '!docs/**']}}\njobs:\n" + ciJob("test",
			"strategy: {matrix: {node: [22, 20]}}",
			"{uses: actions/setup-node@v4, with: {node-version: '${{ matrix.node }}'}}", "npm ci", "npx jest", "npx eslint"),
	}.fs()
	const job, manifests = ciFile + ", job test", "the manifests"
	const copilot = ".github/workflows/copilot-setup-steps.yml, job copilot-setup-steps"
	for changed, want := range map[string][][3]string{
		"src/a.js": {{copilot, job, "1"}, {job, job, "1"}, {manifests, job, "1"}, {manifests, manifests, "1"},
			{manifests, manifests, "1"}},
		"docs/a.js": {
			{copilot, manifests, "0"}, {manifests, manifests, "0"}, {manifests, manifests, "0"}, {manifests, manifests, "0"},
			{manifests, manifests, "0"},
		},
	} {
		var got [][3]string
		for _, r := range recipe.Candidates(tree, []string{changed}) {
			got = append(got, [3]string{r.SetupFrom, r.CheckFrom, fmt.Sprint(len(r.Gates))})
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("for %s:\n%s", changed, diff)
		}
	}
	if got := recipe.Candidates(tree, nil)[1].Versions["node"]; got != "20 || 22" {
		t.Errorf("Node %q, want either leg's", got)
	}
	if all := recipe.Candidates(tree, nil); all[3].Versions["node"] != "20 || 22" || all[4].Versions != nil {
		t.Errorf("the manifests are tried with %v and then %v, want CI's and none", all[3].Versions, all[4].Versions)
	}
	if own := recipe.WithoutCI(tree, nil); own.SetupFrom != copilot || own.Gates != nil {
		t.Errorf("beside a check of one's own: %+v", own)
	}
}

func TestAWorkflowsCommandsRunAsTheyWouldInCI(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	tree := files{
		"a b/bin/runtests": "#!/bin/sh\necho \"$TEXT|$LATER|$(basename \"$PWD\")\"\n",
		ciFile: ciOf(
			ciJob("test", "env: {TEXT: \"it's $(false) `false`\"}\n    defaults: {run: {working-directory: a b}}",
				`echo "LATER=yes" >> "$GITHUB_ENV"`, "echo ${{ github.workspace }}/'a b'/bin >> $GITHUB_PATH", "runtests"),
			ciJob("lint", "", "./absent install", "for file in a b; do ./lint $file; done"),
		),
		"lint": "#!/bin/sh\n[ $1 = b ]\n",
	}
	for name, content := range tree {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o755))
	}
	run := func(script string) (string, error) {
		command := exec.CommandContext(t.Context(), "bash", "-c", "("+script+") && true")
		command.Dir = root
		output, err := command.CombinedOutput()
		return string(output), err
	}
	r := recipe.Candidates(os.DirFS(root), nil)[0]
	if output, err := run(r.Setup); err != nil || !strings.Contains(output, "absent") {
		t.Errorf("a gate's install must be tried, and must not fail the set-up: %v: %s", err, output)
	}
	if output, err := run(r.Check); err != nil || output != "it's $(false) `false`|yes|a b\n" {
		t.Errorf("%s: %v: %s", r.Check, err, output)
	}
	if output, err := run(r.Gates[0].Command); err == nil || output != "" {
		t.Errorf("the gate must stop at its first failure: %v: %s", err, output)
	}
}
