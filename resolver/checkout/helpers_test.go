package checkout

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// files describes a tree. Content that starts with "-> " is a link, and with "#!" an executable.
type files map[string]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// commitTime dates every commit of the tests, so that no id depends on the second in which it is made.
const commitTime = 1_700_000_000

// sh runs a script as a person would, with none of this machine's git configuration.
func sh(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("bash", "-euc", script)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Ada", "GIT_AUTHOR_EMAIL=ada@example.com", "GIT_COMMITTER_NAME=Ada", "GIT_COMMITTER_EMAIL=ada@example.com",
		fmt.Sprintf("GIT_AUTHOR_DATE=%d +0000", commitTime), fmt.Sprintf("GIT_COMMITTER_DATE=%d +0000", commitTime),
		// Newer gits leave a process behind that writes while the test's folder is removed.
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=maintenance.auto", "GIT_CONFIG_VALUE_0=false"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (f files) write(t testing.TB, dir string) {
	t.Helper()
	for name, content := range f {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.RemoveAll(path))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			check(t, os.Symlink(target, path))
		} else if strings.HasPrefix(content, "#!") {
			check(t, os.WriteFile(path, []byte(content), 0o755))
		} else {
			check(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
}

func readFiles(t testing.TB, fsys fs.FS) files {
	t.Helper()
	found := files{}
	check(t, fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git":
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			found[name] = "-> " + must(fs.ReadLink(fsys, name))
		case !entry.IsDir():
			found[name] = string(must(fs.ReadFile(fsys, name)))
			if executable := must(entry.Info()).Mode()&0o100 != 0; executable != strings.HasPrefix(found[name], "#!") {
				found[name] += fmt.Sprintf(" (executable: %t)", executable)
			}
		}
		return nil
	}))
	return found
}

// upstream is a repository that plays the server, with a work tree for people's commits.
type upstream struct {
	t   testing.TB
	dir string
}

func newUpstream(t testing.TB, first files) (upstream, string) {
	u := upstream{t, t.TempDir()}
	u.sh("git init -q --template= -b main && git config receive.denyCurrentBranch ignore && git config receive.autogc false")
	return u, u.commit(first)
}

func (u upstream) sh(script string) string {
	u.t.Helper()
	return sh(u.t, u.dir, script)
}

func (u upstream) commit(changed files) string {
	u.t.Helper()
	changed.write(u.t, u.dir)
	return u.sh("git add -Af && git commit -q --allow-empty -m change && git rev-parse HEAD")
}

func open(t testing.TB, options Options, refs ...string) *Repository {
	t.Helper()
	options.Dir = filepath.Join(t.TempDir(), "the bot's 100% own.git")
	repo, err := Open(t.Context(), options)
	check(t, err)
	t.Cleanup(func() { check(t, repo.Close()) })
	_, err = repo.Fetch(t.Context(), refs...)
	check(t, err)
	return repo
}

// run is a repository with a work tree, as the pipeline has them.
type run struct {
	upstream
	base string
	repo *Repository
	tree *Worktree
	ws   workspace.Workspace
}

func newRun(t testing.TB, first files) run {
	u, base := newUpstream(t, first)
	r := run{upstream: u, base: base, repo: open(t, Options{URL: u.dir}, base)}
	r.tree, r.ws = checkOut(t, r.repo, base)
	return r
}

func checkOut(t testing.TB, repo *Repository, commit string) (*Worktree, workspace.Workspace) {
	t.Helper()
	tree, err := repo.Checkout(t.Context(), CheckoutOptions{Dir: t.TempDir(), Commit: commit, Trusted: commit})
	check(t, err)
	return tree, localWorkspace(t, tree.dir)
}

func localWorkspace(t testing.TB, dir string) workspace.Workspace {
	t.Helper()
	ws, err := workspace.NewLocal(dir)
	check(t, err)
	t.Cleanup(func() { check(t, ws.Close()) })
	return ws
}

// layer copies the work tree to another path, with other inodes and change times.
func (r run) layer() workspace.Workspace {
	dir := r.t.TempDir()
	sh(r.t, r.tree.dir, "cp -pPR . '"+dir+"'")
	return localWorkspace(r.t, dir)
}

func (r run) agent(script string) string {
	r.t.Helper()
	return sh(r.t, r.ws.Root(), script)
}

func (r run) export() (Change, []Omission) {
	r.t.Helper()
	change, left, err := r.tree.Export(r.t.Context(), r.ws, "")
	check(r.t, err)
	return change, left
}

func (r run) filesOf(id string) files { return readFiles(r.t, must(r.repo.FS(id))) }

func summary(change Change) []string {
	var lines []string
	for _, file := range change.Files {
		lines = append(lines, string(file.Status)+" "+strings.Join(file.Paths(), " from "))
	}
	return lines
}

func botCommit(repo *Repository, tree, message string, parents ...string) string {
	return must(repo.WriteCommit(Commit{
		Tree: tree, Parents: parents, Author: Person{"bot", "bot@example.com"}, Message: message, Time: time.Unix(commitTime, 0).UTC(),
	}))
}
