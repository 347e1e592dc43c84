//go:build integration

package worktree_test

import (
	"os"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
)

func newSite(t testing.TB, dir string, mounts ...string) *sandbox.Site {
	site, err := sandbox.NewSite(t.Context(), sandbox.Config{Kind: sandbox.Namespaces, Dir: dir, Mounts: mounts, ScratchDir: t.TempDir()})
	gittest.Check(t, err)
	t.Cleanup(func() { gittest.Check(t, site.Close()) })
	return site
}

func inSandbox(t testing.TB, ws workspace.Workspace, script string) string {
	t.Helper()
	result, err := ws.Run(t.Context(), workspace.Command{Args: []string{"bash", "-euc", script}})
	if err != nil || result.ExitCode != 0 {
		t.Fatalf("%s: %v\n%s", script, err, result.Output)
	}
	return string(result.Output)
}

func TestFromSetUpToProofInSandboxes(t *testing.T) {
	r := gittest.NewRun(t, gittest.Files{"a": "1", "b": "2", "lock": "v1", "dir/c": "3", ".gitattributes": "*.bin filter=lfs\n"})
	site := newSite(t, r.Workspace.Root(), r.Repo.Dir())
	setup := gittest.Must(site.Base(t.Context(), false))
	inSandbox(t, setup, "printf v2 >lock; printf x >left")
	gittest.Check(t, r.Tree.Snapshot(t.Context(), setup))
	gittest.Check(t, setup.Close())
	frozen := gittest.ReadFiles(t, os.DirFS(r.Workspace.Root()))

	agent := gittest.Must(site.Layer(t.Context()))
	gittest.Equal(t, "the agent's view", inSandbox(t, agent, "git status --short"), " M lock\n?? left\n")
	inSandbox(t, agent, "mv a t; mv b a; mv t b; mv dir moved; printf large >x.bin; git add -A; git commit -qm mine; rm -rf .git")
	change, left, err := r.Tree.Export(t.Context(), agent, "")
	gittest.Check(t, err)
	gittest.Equal(t, "files", gittest.Summary(change), []string{"modified a", "modified b", "renamed moved/c from dir/c", "added x.bin"})
	gittest.Equal(t, "left out", left, []screen.Omission{{Path: "left", Reason: screen.ReasonSetup}, {Path: "lock", Reason: screen.ReasonSetup}})

	proof := gittest.Must(site.Layer(t.Context()))
	gittest.Check(t, r.Tree.Apply(t.Context(), proof, change.Tree))
	gittest.Equal(t, "the proof's files", inSandbox(t, proof, "test ! -e dir; cat a b moved/c x.bin lock left"), "213largev2x")
	gittest.Equal(t, "the frozen files", gittest.ReadFiles(t, os.DirFS(r.Workspace.Root())), frozen)
}

func TestAMissingMountIsNamed(t *testing.T) {
	r := gittest.NewRun(t, gittest.Files{"a": "1"})
	_, _, err := r.Tree.Export(t.Context(), gittest.Must(newSite(t, r.Workspace.Root()).Layer(t.Context())), "")
	if err == nil || !strings.Contains(err.Error(), "mount it read-only") {
		t.Errorf("got %v, want the remedy", err)
	}
}

func BenchmarkExportFromALayer(b *testing.B) {
	u, base := gittest.GoSource(b)
	repo := gittest.Open(b, git.Options{URL: u.Dir}, base)
	tree, ws := gittest.CheckOut(b, repo, base)
	site := newSite(b, ws.Root(), repo.Dir())
	for b.Loop() {
		b.StopTimer()
		layer := gittest.Must(site.Layer(b.Context()))
		inSandbox(b, layer, "echo // fix >>fmt/print.go; echo package fmt >fmt/new_test.go")
		b.StartTimer()
		change, _, err := tree.Export(b.Context(), layer, "")
		gittest.Check(b, err)
		gittest.Equal(b, "files", len(change.Files), 2)
	}
}
