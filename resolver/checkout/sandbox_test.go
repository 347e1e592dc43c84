//go:build integration

package checkout

import (
	"os"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
)

func newSite(t testing.TB, tree *Worktree, mounts ...string) *sandbox.Site {
	site, err := sandbox.NewSite(t.Context(), sandbox.Config{Kind: sandbox.Namespaces, Dir: tree.dir, Mounts: mounts, ScratchDir: t.TempDir()})
	check(t, err)
	t.Cleanup(func() { check(t, site.Close()) })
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
	r := newRun(t, files{"a": "1", "b": "2", "lock": "v1", "dir/c": "3", ".gitattributes": "*.bin filter=lfs\n"})
	site := newSite(t, r.tree, r.repo.Dir())
	setup := must(site.Base(t.Context(), false))
	inSandbox(t, setup, "printf v2 >lock; printf x >left")
	check(t, r.tree.Snapshot(t.Context(), setup))
	check(t, setup.Close())
	frozen := readFiles(t, os.DirFS(r.tree.dir))

	agent := must(site.Layer(t.Context()))
	equal(t, "the agent's view", inSandbox(t, agent, "git status --short"), " M lock\n?? left\n")
	inSandbox(t, agent, "mv a t; mv b a; mv t b; mv dir moved; printf large >x.bin; git add -A; git commit -qm mine; rm -rf .git")
	change, left, err := r.tree.Export(t.Context(), agent, "")
	check(t, err)
	equal(t, "files", summary(change), []string{"modified a", "modified b", "renamed moved/c from dir/c", "added x.bin"})
	equal(t, "left out", left, []Omission{{"left", ReasonSetup}, {"lock", ReasonSetup}})

	proof := must(site.Layer(t.Context()))
	check(t, r.tree.Apply(t.Context(), proof, change.Tree))
	equal(t, "the proof's files", inSandbox(t, proof, "test ! -e dir; cat a b moved/c x.bin lock left"), "213largev2x")
	equal(t, "the frozen files", readFiles(t, os.DirFS(r.tree.dir)), frozen)
}

func TestAMissingMountIsNamed(t *testing.T) {
	r := newRun(t, files{"a": "1"})
	_, _, err := r.tree.Export(t.Context(), must(newSite(t, r.tree).Layer(t.Context())), "")
	if err == nil || !containsAny(err.Error(), "mount it read-only") {
		t.Errorf("got %v, want the remedy", err)
	}
}

func BenchmarkExportFromALayer(b *testing.B) {
	u, base := goSource(b)
	repo := open(b, Options{URL: u.dir}, base)
	tree, _ := checkOut(b, repo, base)
	site := newSite(b, tree, repo.Dir())
	for b.Loop() {
		b.StopTimer()
		layer := must(site.Layer(b.Context()))
		inSandbox(b, layer, "echo // fix >>fmt/print.go; echo package fmt >fmt/new_test.go")
		b.StartTimer()
		change, _, err := tree.Export(b.Context(), layer, "")
		check(b, err)
		equal(b, "files", len(change.Files), 2)
	}
}
