package sandbox

import (
	"os"
	"os/exec"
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

func onHost(t *testing.T, dir, script string) string {
	t.Helper()
	command := exec.Command("bash", "-ec", script)
	command.Dir = dir
	command.Env = append(lookUp([]string{"PATH"}), "HOME="+tempDir(t), "GIT_AUTHOR_NAME=A", "GIT_COMMITTER_NAME=A", "EMAIL=a@example.invalid",
		"GIT_CONFIG_PARAMETERS='maintenance.auto=false'") // which would go on in the background
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v: %s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// repository makes main, with the submodule lib and the linked work tree linked.
func repository(t *testing.T, parent string) {
	onHost(t, parent, `git init -q library; git -C library commit -qm first --allow-empty
		git init -q main; cd main; git -c protocol.file.allow=always submodule -q add ../library lib
		mkdir scripts; echo true > scripts/hook; ln -s ../../scripts/hook .git/hooks/pre-push
		git add .; git commit -qm first; git worktree add -q ../linked
		git config include.path ../shared.gitconfig; printf '[core]\nhooksPath = .husky/_\n' > shared.gitconfig
		git config extensions.worktreeConfig true
		git config http.https://example.invalid/.extraheader 'AUTHORIZATION: basic `+marker+`'
		git remote add origin https://`+marker+`@example.invalid/repo`)
}

const commit = `echo x > file; git add file; git commit -qm inside`

func expectNoMarker(t *testing.T, ws workspace.Workspace, script string) {
	t.Helper()
	if output, _ := try(t, ws, script); strings.Contains(output, marker) {
		t.Errorf("%s\nfound the marker: %.500s", script, output)
	}
}

const marker = "planted-marker-7f3a"
