// Package gittest makes real repositories and work trees for tests.
package gittest

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
	"github.com/issueresolver/issue-resolver/resolver/site/worktree"
)

// Files describes a tree. Content that starts with "-> " is a link, and with "#!" an executable.
type Files map[string]string

// Must returns a value, and panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// ReadAll returns all that a file holds and closes it. It panics on an error.
func ReadAll(file io.ReadCloser, err error) []byte {
	defer Must(file, err).Close()
	return Must(io.ReadAll(file))
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal reports a difference, taking nil for empty.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// CommitTime dates every commit of the tests, so that no id depends on the second in which it is made.
const CommitTime = 1_700_000_000

// Sh runs a script as a person would, with none of this machine's git configuration.
func Sh(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("bash", "-euc", script)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Ada", "GIT_AUTHOR_EMAIL=ada@example.com",
		"GIT_COMMITTER_NAME=Ada", "GIT_COMMITTER_EMAIL=ada@example.com",
		fmt.Sprintf("GIT_AUTHOR_DATE=%d +0000", CommitTime), fmt.Sprintf("GIT_COMMITTER_DATE=%d +0000", CommitTime),
		// Newer gits leave a process behind that writes while the test's folder is removed.
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=maintenance.auto", "GIT_CONFIG_VALUE_0=false"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// Write puts the files into a folder.
func (f Files) Write(t testing.TB, dir string) {
	t.Helper()
	for name, content := range f {
		path := filepath.Join(dir, name)
		Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		Check(t, os.RemoveAll(path))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			Check(t, os.Symlink(target, path))
		} else if strings.HasPrefix(content, "#!") {
			Check(t, os.WriteFile(path, []byte(content), 0o755))
		} else {
			Check(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
}

// ReadFiles reads every file outside .git.
func ReadFiles(t testing.TB, fsys fs.FS) Files {
	t.Helper()
	found := Files{}
	Check(t, fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git":
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			found[name] = "-> " + Must(fs.ReadLink(fsys, name))
		case !entry.IsDir():
			found[name] = string(Must(fs.ReadFile(fsys, name)))
			if executable := Must(entry.Info()).Mode()&0o100 != 0; executable != strings.HasPrefix(found[name], "#!") {
				found[name] += fmt.Sprintf(" (executable: %t)", executable)
			}
		}
		return nil
	}))
	return found
}

// Upstream is a repository that plays the server, with a work tree for people's commits.
type Upstream struct {
	T   testing.TB
	Dir string
}

// NewUpstream makes a repository and returns its first commit.
func NewUpstream(t testing.TB, first Files) (Upstream, string) {
	u := Upstream{t, t.TempDir()}
	u.Sh("git init -q --template= -b main")
	u.Sh("git config receive.denyCurrentBranch ignore && git config receive.autogc false")
	return u, u.Commit(first)
}

// Sh runs a script in the repository.
func (u Upstream) Sh(script string) string {
	u.T.Helper()
	return Sh(u.T, u.Dir, script)
}

// Commit commits files and returns the id.
func (u Upstream) Commit(changed Files) string {
	u.T.Helper()
	changed.Write(u.T, u.Dir)
	return u.Sh("git add -Af && git commit -q --allow-empty -m change && git rev-parse HEAD")
}

// Open opens a bare repository and fetches refs.
func Open(t testing.TB, options git.Options, refs ...string) *git.Repository {
	t.Helper()
	options.Dir = filepath.Join(t.TempDir(), "the bot's 100% own.git")
	repo, err := git.Open(t.Context(), options)
	Check(t, err)
	t.Cleanup(func() { Check(t, repo.Close()) })
	_, err = repo.Fetch(t.Context(), refs...)
	Check(t, err)
	return repo
}

// Run is a repository with a work tree, as the pipeline has them.
type Run struct {
	Upstream
	Base      string
	Repo      *git.Repository
	Tree      *worktree.Worktree
	Workspace workspace.Workspace
}

// NewRun commits files, fetches them and checks them out.
func NewRun(t testing.TB, first Files) Run {
	u, base := NewUpstream(t, first)
	r := Run{Upstream: u, Base: base, Repo: Open(t, git.Options{URL: u.Dir}, base)}
	r.Tree, r.Workspace = CheckOut(t, r.Repo, base)
	return r
}

// CheckOut makes a work tree and a workspace in it.
func CheckOut(t testing.TB, repo *git.Repository, commit string) (*worktree.Worktree, workspace.Workspace) {
	t.Helper()
	dir := t.TempDir()
	tree, err := worktree.New(t.Context(), repo, git.CheckoutOptions{Dir: dir, Commit: commit, Trusted: commit})
	Check(t, err)
	return tree, LocalWorkspace(t, dir)
}

// LocalWorkspace opens a folder without a sandbox.
func LocalWorkspace(t testing.TB, dir string) workspace.Workspace {
	t.Helper()
	ws, err := workspace.NewLocal(dir)
	Check(t, err)
	t.Cleanup(func() { Check(t, ws.Close()) })
	return ws
}

// Layer copies the work tree to another path, with other inodes and change times.
func (r Run) Layer() workspace.Workspace {
	dir := r.T.TempDir()
	Sh(r.T, r.Workspace.Root(), "cp -pPR . '"+dir+"'")
	return LocalWorkspace(r.T, dir)
}

// Agent runs a script in the work tree.
func (r Run) Agent(script string) string {
	r.T.Helper()
	return Sh(r.T, r.Workspace.Root(), script)
}

// Export exports the work tree.
func (r Run) Export() (git.Change, []screen.Omission) {
	r.T.Helper()
	change, left, err := r.Tree.Export(r.T.Context(), r.Workspace, "")
	Check(r.T, err)
	return change, left
}

// FilesOf reads a commit or tree.
func (r Run) FilesOf(id string) Files { return ReadFiles(r.T, Must(r.Repo.FS(id))) }

// Summary gives a line for each changed file.
func Summary(change git.Change) []string {
	var lines []string
	for _, file := range change.Files {
		lines = append(lines, string(file.Status)+" "+strings.Join(file.Paths(), " from "))
	}
	return lines
}

// BotCommit writes a commit as the bot.
func BotCommit(repo *git.Repository, tree, message string, parents ...string) string {
	return Must(repo.WriteCommit(git.Commit{
		Tree: tree, Parents: parents, Author: git.Person{Name: "bot", Email: "bot@example.com"},
		Message: message, Time: time.Unix(CommitTime, 0).UTC(),
	}))
}

// RandomFiles makes a tree with awkward names and contents.
func RandomFiles(random *rand.Rand) Files {
	names := []string{"a", "a.b", "a-", "sp ace", "-x", "q\"'", "new\nline", "tab\t", `back\slash`,
		"*", ":(top)", "中", "!", "(", "$(x)"}
	contents := []string{"", "x", "y", "a\r\nb\r\n", "\x00\xff", "no newline", "#!/bin/sh\n",
		"-> a", "-> ../x y", "\xef\xbb\xbfbom\n"}
	made := Files{}
	for range 14 {
		var parts []string
		for range 1 + random.IntN(3) {
			parts = append(parts, names[random.IntN(1+random.IntN(len(names)))])
		}
		name := strings.Join(parts, "/")
		overlaps := func(other string) bool {
			return strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/")
		}
		if !slices.ContainsFunc(slices.Collect(maps.Keys(made)), overlaps) {
			made[name] = contents[random.IntN(len(contents))]
		}
	}
	return made
}

// GoSource makes a large repository of GOROOT/src.
func GoSource(b *testing.B) (Upstream, string) {
	output, err := exec.Command("go", "env", "GOROOT").Output()
	Check(b, err)
	u := Upstream{T: b, Dir: b.TempDir()}
	u.Sh("cp -R '" + strings.TrimSpace(string(output)) + "/src/.' . && chmod -R u+w .")
	u.Sh("git init -q --template= -b main && git config gc.auto 0")
	base := u.Commit(nil)
	u.Sh("git repack -adq")
	return u, base
}
