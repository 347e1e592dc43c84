package search_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/search"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tooltest"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

type args = tooltest.Arguments

func project(t *testing.T) tool.Env {
	return tooltest.Env(t, map[string]string{
		".gitignore": "build/\n*.log\n", "build/out.go": "needle\n", "run.log": "needle\n", "blob.bin": "needle\x00",
		"main.go": "one\nneedle 1\nthree\n", "src/é.js": "-needle\r\n", "src/empty.ts": "",
		"src/.gitignore": "skip.js\n", "src/skip.js": "needle\n", "many.txt": strings.Repeat("hay\n", 1000),
	})
}

func TestSearchWithAndWithoutARepository(t *testing.T) {
	t.Parallel()
	plain, repository := project(t), project(t)
	if out, err := exec.Command("git", "init", "-q", repository.Workspace.Root()).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, env := range []tool.Env{plain, repository} {
		grep, glob := search.Grep(env), search.Glob(env)
		for _, c := range []struct {
			tool      tool.Tool
			arguments args
			want      string
		}{
			{grep, args{"pattern": "needle"}, "main.go:2:needle 1\nsrc/é.js:1:-needle"},
			{grep, args{"pattern": "-needle|absent", "path": "src"}, "src/é.js:1:-needle"},
			{grep, args{"pattern": "needle", "glob": "*.go", "context": 1}, "main.go-1-one\nmain.go:2:needle 1\nmain.go-3-three"},
			{grep, args{"pattern": "needle", "path": "run.log"}, "run.log:1:needle"},
			{grep, args{"pattern": "$(absent)"}, "No matches (ignored files are skipped)."},
			{glob, args{"pattern": "*.go"}, "main.go"},
			{glob, args{"pattern": "src/**/*.{js,ts}"}, "src/empty.ts\nsrc/é.js"},
			{glob, args{"pattern": env.Workspace.Root() + "/*.{go,ts}"}, "main.go"},
			{glob, args{"pattern": env.Workspace.Root() + "/src/*.ts", "path": "src"}, "src/empty.ts"},
			{glob, args{"pattern": "*.bin"}, "blob.bin"},
			{glob, args{"pattern": "*.ts", "path": env.Workspace.Root() + "/src"}, env.Workspace.Root() + "/src/empty.ts"},
		} {
			if got := tooltest.Call(t, c.tool, c.arguments); got.Text != c.want || got.IsError {
				t.Errorf("%v: got %q, want %q", c.arguments, got.Text, c.want)
			}
		}
		if got := tooltest.Call(t, glob, args{"pattern": "**"}).Text; strings.Contains(got, ".git/") || !strings.Contains(got, "main.go") {
			t.Errorf("got %s", got)
		}
	}
}

func TestLimitsAndBadInput(t *testing.T) {
	t.Parallel()
	env := project(t)
	tooltest.Succeeds(t, search.Grep(env), args{"pattern": "hay"}, "many.txt:250:hay\n[there is more; narrow the search, or see /")
	tooltest.Fails(t, search.Grep(env), args{"pattern": "("}, "(")
	tooltest.Fails(t, search.Grep(env), args{"pattern": "a", "path": "missing"}, "no such file")
	tooltest.Fails(t, search.Glob(env), args{"pattern": "/elsewhere/*.go"}, "give its folder as path")
	tooltest.Fails(t, search.Glob(env), args{"pattern": "../*.go", "path": "src"}, "give its folder as path")
	tooltest.Fails(t, search.Glob(env), args{"pattern": strings.Repeat("{a,b}", 40)}, "more than 256 patterns")
}

// BenchmarkGoSource searches the Go distribution's own 11,000 files, and a tenth of them.
func BenchmarkGoSource(b *testing.B) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	w, err := workspace.NewLocal(filepath.Join(strings.TrimSpace(string(root)), "src"))
	if err != nil {
		b.Fatal(err)
	}
	defer w.Close()
	env := tool.Env{Workspace: w, Secrets: secret.NewRegistry()}
	for _, size := range []struct{ name, path, pattern, found string }{
		{"tenth", "crypto", `func NewTripleDESCipher\(`, "des/cipher.go"},
		{"whole", ".", `func NewReader\(`, "bufio/bufio.go"},
	} {
		b.Run("grep/"+size.name, func(b *testing.B) {
			for b.Loop() {
				tooltest.Succeeds(b, search.Grep(env), args{"pattern": size.pattern, "path": size.path}, size.found)
			}
		})
		b.Run("glob/"+size.name, func(b *testing.B) {
			for b.Loop() {
				tooltest.Succeeds(b, search.Glob(env), args{"pattern": "*.go", "path": size.path}, size.found)
			}
		})
	}
}
