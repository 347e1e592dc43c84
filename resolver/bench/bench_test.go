package bench

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakegithub/githubtest"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
)

func TestTheFilesOutliveASandboxThatEnds(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, dir := t.Context(), t.TempDir()
	repo := githubtest.New(t).NewRepo("acme/calc", fakegithub.Files{"a": "1"})
	git, err := checkout.Open(ctx, checkout.Options{
		Dir: filepath.Join(dir, "git"), URL: repo.CloneURL, Token: func(context.Context) (string, error) { return repo.ActionsToken(), nil },
	})
	check(err)
	defer git.Close()
	head := repo.SHA("main")
	_, err = git.Fetch(ctx, head)
	check(err)
	b, err := Open(ctx, Options{
		Git: git, Trusted: head, Frozen: head, Head: head, Start: head, Secrets: secret.NewRegistry(),
		Sandbox: sandbox.Config{Kind: sandbox.None, Dir: filepath.Join(dir, "repo"), ScratchDir: dir},
	})
	check(err)
	defer b.Close()

	check(b.Desk(Watch{Changed: func(context.Context) error { return nil }}).WriteFile(ctx, "new", []byte("work")))
	for deadline := time.Now().Add(time.Minute); b.LastExport() == nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("no copy was made")
		}
	}
	check(b.layer.Close())
	if _, err := b.Export(ctx); err == nil {
		t.Error("a sandbox that has ended was read")
	}
	if files := b.LastExport().Files; len(files) != 1 || files[0].Path != "new" {
		t.Errorf("%+v", files)
	}
}
