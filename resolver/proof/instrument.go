package proof

import (
	"context"
	"embed"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

//go:embed hooks/shim.sh hooks/node-hook.cjs hooks/node-reporter.mjs hooks/sitecustomize.py
var hooks embed.FS

// maxReport bounds what is read of one report.
const maxReport = 1 << 30

// instruments are the hooks that make test runners leave reports, in a folder
// of one sandbox. The command itself is never rewritten. GOFLAGS=-json would be
// simpler for Go, but it also changes go list and go env, and makes go vet succeed.
type instruments struct {
	sandbox workspace.Workspace
	dir     string
}

func instrument(ctx context.Context, sandbox workspace.Workspace) (instruments, error) {
	// HOME, because temporary folders are often mounted without the right to execute.
	script := `set -e; cd "$(mktemp -d "${HOME:-/tmp}/.proof.XXXXXX")"; mkdir bin python reports; : >started` + "\n"
	for name, target := range map[string]string{"shim.sh": ".", "node-hook.cjs": ".", "node-reporter.mjs": ".", "sitecustomize.py": "python"} {
		source, err := hooks.ReadFile("hooks/" + name)
		if err != nil {
			return instruments{}, err
		}
		script += "printf %s " + quote(string(source)) + " >" + target + "/" + name + "\n"
	}
	dir, err := helper(ctx, sandbox, script+`chmod +x shim.sh; printf '\0%s' "$PWD"`)
	return instruments{sandbox, dir[strings.LastIndexByte(dir, 0)+1:]}, err
}

// script returns command behind the lines that turn the hooks on.
func (i instruments) script(command string) string {
	return "export RESOLVER_PROOF=" + quote(i.dir) + ` CI=true NO_COLOR=1 TURBO_FORCE=true NX_SKIP_NX_CACHE=true
for program in go cargo node python python3; do
	if type -P "$program" >/dev/null; then ln -sf ../shim.sh "$RESOLVER_PROOF/bin/$program"; fi
done
export PATH="$RESOLVER_PROOF/bin:$PATH" PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$RESOLVER_PROOF/python"
export PYTEST_ADDOPTS="$PYTEST_ADDOPTS --junitxml=\"$RESOLVER_PROOF/reports/pytest.xml\""
export NODE_OPTIONS="$NODE_OPTIONS --require \"$RESOLVER_PROOF/node-hook.cjs\""
exec bash -c ` + quote(command)
}

// collect reads the reports that were written since instrument. Java's build
// tools write theirs into the tree, which is searched only if there are no others.
func (i instruments) collect(ctx context.Context, searchTree bool) (results.Set, error) {
	var tests results.Set
	script := "find " + quote(i.dir+"/reports") + " -type f -size +0 -print0"
	if searchTree {
		script = `find "$PWD" \( -name node_modules -o -name .git \) -prune -o -type f -newer ` + quote(i.dir+"/started") +
			` \( -path '*-reports/TEST-*.xml' -o -path '*/test-results/*.xml' -o -name '*junit*.xml' -o -name 'report.xml' \) -print0 2>/dev/null || true`
	}
	list, err := helper(ctx, i.sandbox, script)
	if err != nil {
		return tests, err
	}
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == 0 }) {
		file, err := i.sandbox.Open(ctx, name)
		if err != nil {
			return tests, fmt.Errorf("read a test report: %w", err)
		}
		// A runner that was killed leaves half a report; its exit status tells the rest.
		_ = i.read(&tests, path.Ext(name), io.LimitReader(file, maxReport))
		file.Close()
	}
	return tests, ctx.Err()
}

func (i instruments) read(tests *results.Set, kind string, report io.Reader) error {
	switch kind {
	case ".go":
		return tests.ReadGo(report)
	case ".cargo":
		return tests.ReadCargo(report)
	case ".jest":
		return tests.ReadJest(report, i.sandbox.Root())
	case ".records":
		return tests.ReadRecords(report, i.sandbox.Root())
	}
	return tests.ReadJUnit(report)
}

// remove matters where the sandbox's HOME outlives it.
func (i instruments) remove(ctx context.Context) {
	_, _ = helper(ctx, i.sandbox, "rm -rf "+quote(i.dir))
}

// helper runs a script of this package's own, which must succeed.
func helper(ctx context.Context, sandbox workspace.Workspace, script string, input ...byte) (string, error) {
	result, err := sandbox.Run(ctx, workspace.Command{Args: []string{"bash", "-c", script}, Stdin: input, MaxOutput: 16 << 20})
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("the sandbox needs bash, find, mktemp and a writable HOME: %s", oneLine(string(result.Output)))
	}
	return string(result.Output), err
}
