package git_test

import (
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/resolver/git"
)

func TestAgainstGitHub(t *testing.T) {
	t.Parallel()
	server := gittest.Must(fakegithub.Start())
	t.Cleanup(func() { gittest.Check(t, server.Close()) })
	remote := server.AddRepo(fakegithub.RepoSpec{Name: "org/app", Private: true, DefaultBranch: "trunk", Files: fakegithub.Files{".gitattributes": lfsAttributes}})
	remote.Push(fakegithub.Change{Author: "ada", Message: "Add", LFS: fakegithub.Files{"old.bin": "old"}})
	base := remote.SHA("trunk")
	reader := gittest.Open(t, git.Options{URL: remote.CloneURL, Token: fixedToken(remote.ActionsToken(fakegithub.Permissions{"contents": "read"}))})
	err := reader.CheckPush(t.Context())
	wantRefusal(t, err, git.RefusedPermission)

	r := gittest.Run{Upstream: gittest.Upstream{T: t}, Repo: gittest.Open(t, git.Options{URL: remote.CloneURL, Token: fixedToken(remote.ActionsToken())}, git.BranchRef("trunk"))}
	gittest.Equal(t, "the branches", gittest.Must(r.Repo.List(t.Context())), git.Branches{"trunk": base})
	r.Tree, r.Workspace = gittest.CheckOut(t, r.Repo, base)
	push := func(script, branch string) error {
		r.Agent(script)
		change, _ := r.Export()
		return r.Repo.Push(t.Context(), gittest.BotCommit(r.Repo, change.Tree, "Fix", base), branch, "")
	}
	gittest.Check(t, push("cat old.bin old.bin >new.bin", "fix"))
	gittest.Equal(t, "uploaded", remote.HasLFS("oldold"), true)

	remote.Protect("guarded")
	wantRefusal(t, push("true", "guarded"), git.RefusedProtection)
	wantRefusal(t, push("mkdir -p .github/workflows; touch .github/workflows/ci.yml", "workflow"), git.RefusedWorkflows)
	remote.RequireSignatures()
	// A tree of its own: otherwise the commit would be one that GitHub already has.
	wantRefusal(t, push("rm -r .github; echo other >other.txt", "unsigned"), git.RefusedSignature)
}
