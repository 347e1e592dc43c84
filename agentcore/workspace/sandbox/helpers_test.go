package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/egress"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tempDir(t testing.TB) string { return resolve(t.TempDir()) }

// plant writes executable files, given as path and content, below root.
func plant(t testing.TB, root string, files map[string]string) {
	t.Helper()
	syscall.ForkLock.RLock() // a file cannot run while another test's child has it open
	defer syscall.ForkLock.RUnlock()
	for name, content := range files {
		path := filepath.Join(root, name)
		must(t, makeFolders(filepath.Dir(path)))
		must(t, os.WriteFile(path, []byte(content), 0o755))
	}
}

// testConfig has an empty project, and a machine with no registry settings.
func testConfig(t testing.TB, kind Kind) Config {
	return Config{Kind: kind, Dir: tempDir(t), ScratchDir: tempDir(t), Network: egress.Config{Env: []string{}, Home: tempDir(t)}}
}

// closing returns a function that checks a new workspace and closes it after the test.
func closing(t testing.TB) func(workspace.Workspace, error) workspace.Workspace {
	return func(ws workspace.Workspace, err error) workspace.Workspace {
		t.Helper()
		must(t, err)
		t.Cleanup(func() { must(t, ws.Close()) })
		return ws
	}
}

func open(t testing.TB, config Config) workspace.Workspace {
	t.Helper()
	return closing(t)(Open(t.Context(), config))
}

func newSite(t testing.TB, config Config) *Site {
	t.Helper()
	site, err := NewSite(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { must(t, site.Close()) })
	return site
}

func layer(t testing.TB, site *Site) workspace.Workspace {
	t.Helper()
	return closing(t)(site.Layer(t.Context()))
}

// setUp runs a script in a Base and closes it.
func setUp(t testing.TB, site *Site, trusted bool, script string) string {
	t.Helper()
	base := closing(t)(site.Base(t.Context(), trusted))
	output := succeed(t, base, script)
	must(t, base.Close())
	return output
}

func try(t testing.TB, ws workspace.Workspace, script string) (output string, code int) {
	t.Helper()
	result, err := ws.Run(t.Context(), workspace.Command{Args: []string{"bash", "-ec", script}, Timeout: 8 * time.Minute})
	must(t, err)
	return strings.TrimSpace(string(result.Output)), result.ExitCode
}

func succeed(t testing.TB, ws workspace.Workspace, script string) string {
	t.Helper()
	output, code := try(t, ws, script)
	if code != 0 {
		t.Fatalf("%s\nexit status %d:\n%s", script, code, output)
	}
	return output
}

func expect(t testing.TB, ws workspace.Workspace, script, want string) {
	t.Helper()
	if got := succeed(t, ws, script); got != want {
		t.Errorf("%s\nprinted %q, want %q", script, got, want)
	}
}

func expectError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func expectEmpty(t testing.TB, folder string) {
	t.Helper()
	if entries, _ := os.ReadDir(folder); len(entries) > 0 {
		t.Errorf("%s still holds %v", folder, entries)
	}
}
