package site

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/builtin"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakegithub/githubtest"
	"github.com/issueresolver/issue-resolver/resolver/git"
)

func TestWhatABackgroundProgramWritesOutlivesASandboxThatEnds(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, dir := t.Context(), t.TempDir()
	repo := githubtest.New(t).NewRepo("acme/calc", fakegithub.Files{"a": "1"})
	bare, err := git.Open(ctx, git.Options{
		Dir: filepath.Join(dir, "git"), URL: repo.CloneURL, Token: func(context.Context) (string, error) { return repo.ActionsToken(), nil },
	})
	check(err)
	defer bare.Close()
	head := repo.SHA("main")
	_, err = bare.Fetch(ctx, head)
	check(err)
	s, err := Open(ctx, Options{
		Git: bare, Trusted: head, Frozen: head, Secrets: secret.NewRegistry(),
		Sandbox: sandbox.Config{Kind: sandbox.None, Dir: filepath.Join(dir, "repo"), ScratchDir: dir},
	})
	check(err)
	defer s.Close()

	copied := make(chan struct{})
	done := sync.OnceFunc(func() { close(copied) })
	layer := s.NewLayer(LayerOptions{Head: head, Start: head, Changed: func(_ context.Context, export Export) error {
		if !export.Empty() {
			done()
		}
		return nil
	}})
	tools, err := layer.Watched(tool.Single(builtin.Bash))(ctx, tool.Env{Workspace: layer, Secrets: secret.NewRegistry()}, nil)
	check(err)
	// The program writes only once its call has ended.
	signal := filepath.Join(dir, "signal")
	call, err := tools[0].Bind(`{"command": "(until [ -e ` + signal + ` ]; do sleep 0.05; done; touch new) >/dev/null 2>&1 &"}`)
	check(err)
	_, err = call.Execute(ctx)
	check(err)
	check(os.WriteFile(signal, nil, 0o644))
	<-copied
	check(layer.opened.value.sandbox.Close())
	if _, err := layer.Export(ctx); err == nil {
		t.Error("a sandbox that has ended was read")
	}
	if files := layer.LastExport().Files; len(files) != 1 || files[0].Path != "new" {
		t.Errorf("%+v", files)
	}
}
