package proof

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/proof/results"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

//go:embed shim.sh
var shimStart string

// maxReport bounds what is read of one report.
const maxReport = 1 << 30

// hooks make test runners leave reports, in a folder of one sandbox. The command itself is never rewritten.
type hooks struct {
	sandbox workspace.Workspace
	dir     string
}

func installHooks(ctx context.Context, sandbox workspace.Workspace) (hooks, error) {
	// HOME, because temporary folders are often mounted without the right to execute.
	script := `set -e; cd "$(mktemp -d "${HOME:-/tmp}/.proof.XXXXXX")"; mkdir bin reports others; : >started` + "\n"
	script += writeFile("shim.sh", shim())
	for _, runner := range recipe.Runners() {
		for name, content := range runner.Files {
			script += writeFile(name, content)
		}
	}
	printed, err := runScript(ctx, sandbox, script+`chmod +x shim.sh; printf '\0%s' "$PWD"`)
	dir := printed[strings.LastIndexByte(printed, 0)+1:]
	return hooks{sandbox, dir}, err
}

// writeFile returns the bash that writes a file.
func writeFile(name, content string) string {
	script := "printf %s " + recipe.Quote(content) + " >" + name + "\n"
	if dir := path.Dir(name); dir != "." {
		return "mkdir -p " + dir + "\n" + script
	}
	return script
}

// shim returns the script that stands in for the programs of all languages.
func shim() string {
	script := shimStart
	for _, runner := range recipe.Runners() {
		for _, program := range runner.Programs {
			script += fmt.Sprintf("run_%s() {\n%s\n}\n", program, runner.Shim)
		}
	}
	return script + `"run_$program" "$@"`
}

// script returns command behind the lines that turn the hooks on.
func (h hooks) script(command string) string {
	lines := []string{"export RESOLVER_PROOF=" + recipe.Quote(h.dir) + " CI=true"}
	for _, runner := range recipe.Runners() {
		for _, program := range runner.Programs {
			const link = `if type -P %[1]s >/dev/null; then ln -sf ../shim.sh "$RESOLVER_PROOF/bin/%[1]s"; fi`
			lines = append(lines, fmt.Sprintf(link, program))
		}
		lines = append(lines, runner.Env)
	}
	lines = append(lines, `export PATH="$RESOLVER_PROOF/bin:$PATH"`, "exec bash -c "+recipe.Quote(command))
	return strings.Join(lines, "\n")
}

// reports reads what the hooks made runners write.
func (h hooks) reports(ctx context.Context) (results.Set, error) {
	// In the order of their runs, which numbers the tests that share a name.
	const list = `cd %s && ls -tr | while read -r name; do [ ! -s "$name" ] || printf '%%s\0' "$PWD/$name"; done`
	return h.collect(ctx, fmt.Sprintf(list, recipe.Quote(h.dir+"/reports")))
}

// treeReports reads what runners wrote into the tree since installHooks, as Java's build tools do.
func (h hooks) treeReports(ctx context.Context) (results.Set, error) {
	const find = `find %s "$PWD" \( -name node_modules -o -name .git \) -prune -o -type f -newer %s \( \
	-path '*-reports/TEST-*.xml' -o -path '*/test-results/*.xml' -o -name '*junit*.xml' -o -name 'report.xml' \
	-o -path '*/.proof.*/others/*' -o -path '*/Testing/Temporary/LastTest.log' \
\) -print0 2>/dev/null | sort -z || true`
	return h.collect(ctx, fmt.Sprintf(find, recipe.Quote(h.dir+"/others"), recipe.Quote(h.dir+"/started")))
}

// collect reads the reports that a script lists.
func (h hooks) collect(ctx context.Context, script string) (results.Set, error) {
	var tests results.Set
	list, err := runScript(ctx, h.sandbox, script)
	if err != nil {
		return tests, err
	}
	names := strings.FieldsFunc(list, func(r rune) bool { return r == 0 })
	// A log only adds what no report has named.
	isLog := func(name string) int { return strings.Count(path.Ext(name), ".log") }
	slices.SortStableFunc(names, func(a, b string) int { return isLog(a) - isLog(b) })
	for _, name := range names {
		file, err := h.sandbox.Open(ctx, name)
		if err != nil {
			return tests, fmt.Errorf("read a test report: %w", err)
		}
		err = h.read(&tests, path.Ext(name), io.LimitReader(file, maxReport))
		file.Close()
		// Any other runner has kept its exit status, which tells the rest.
		if err != nil && strings.HasPrefix(name, h.dir+"/reports/") {
			tests.AddUnreadable(err)
		}
	}
	return tests, ctx.Err()
}

func (h hooks) read(tests *results.Set, extension string, report io.Reader) error {
	for _, runner := range recipe.Runners() {
		if read := runner.Reports[extension]; read != nil {
			return read(tests, report, h.sandbox.Root())
		}
	}
	return tests.ReadJUnit(report)
}

// runScript runs a script of this package's own, which must succeed.
func runScript(ctx context.Context, sandbox workspace.Workspace, script string) (string, error) {
	command := workspace.Command{Args: []string{"bash", "-c", script}, MaxOutput: 16 << 20}
	result, err := sandbox.Run(ctx, command)
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("the sandbox needs bash, find, mktemp and a writable HOME: %s", oneLine(string(result.Output)))
	}
	return string(result.Output), err
}
