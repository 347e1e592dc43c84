//go:build integration

package proof_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// The detected set-up and the hooks must work with read-only system folders and a frozen HOME.
func TestInRealSandboxes(t *testing.T) {
	t.Parallel()
	js := node(`{"scripts": {"test": "node --test"}}`, nodeTest, nil)
	js.command = "npm test"
	for name, l := range map[string]language{"Python": pytest(files{"pyproject.toml": pyproject + setuptools}, "src/"), "Node": js, "Rust": rust()} {
		t.Run(name, func(t *testing.T) {
			base, change := l.base.with(l.code("a - b")), l.code("a + b").with(l.test("add", "add(1, 2) == 3"))
			request := (&rig{base: base, commands: recipe.Detect(base.fs(), nil)}).request(t, change, l.command)
			site := frozenSite(t, base, request.Script(request.Setup))
			request.Open = func(ctx context.Context, include func(string) bool) (workspace.Workspace, error) {
				layer, err := site.Layer(ctx)
				for name, text := range change {
					if layer != nil && include(name) {
						err = errors.Join(err, layer.WriteFile(ctx, name, []byte(text)))
					}
				}
				return layer, err
			}
			report, err := proof.Prove(t.Context(), request)
			must(t, err)
			story{verdict: proof.Proven, fixed: []string{l.name("add")}}.check(t, report)
		})
	}
}

func frozenSite(t *testing.T, tree files, setup string) *sandbox.Site {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "repo")
	must(t, os.CopyFS(dir, tree.fs()))
	site, err := sandbox.NewSite(t.Context(), sandbox.Config{Dir: dir})
	must(t, err)
	t.Cleanup(func() { must(t, site.Close()) })
	base, err := site.Base(t.Context(), true)
	must(t, err)
	defer base.Close()
	result, err := base.Run(t.Context(), workspace.Command{Args: []string{"bash", "-c", setup}})
	if err != nil || result.ExitCode != 0 {
		t.Fatalf("set-up: %v\n%s", err, result.Output)
	}
	return site
}
