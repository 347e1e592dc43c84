package checkout

import (
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

func TestAgainstGitHub(t *testing.T) {
	t.Parallel()
	server := must(fakegithub.Start())
	t.Cleanup(func() { check(t, server.Close()) })
	remote := server.AddRepo(fakegithub.RepoSpec{Name: "org/app", Private: true, DefaultBranch: "trunk", Files: fakegithub.Files{".gitattributes": lfsAttributes}})
	remote.Push(fakegithub.Change{Author: "ada", Message: "Add", LFS: fakegithub.Files{"old.bin": "old"}})
	base := remote.SHA("trunk")
	reader := open(t, Options{URL: remote.CloneURL, Token: fixedToken(remote.ActionsToken(fakegithub.Permissions{"contents": "read"}))})
	err := reader.CheckPush(t.Context())
	wantRefusal(t, err, RefusedPermission)

	r := run{upstream: upstream{t: t}, repo: open(t, Options{URL: remote.CloneURL, Token: fixedToken(remote.ActionsToken())}, BranchRef("trunk"))}
	equal(t, "the branches", must(r.repo.List(t.Context())), Branches{"trunk": base})
	r.tree, r.ws = checkOut(t, r.repo, base)
	push := func(script, branch string) error {
		r.agent(script)
		change, _ := r.export()
		return r.repo.Push(t.Context(), botCommit(r.repo, change.Tree, "Fix", base), branch, "")
	}
	check(t, push("cat old.bin old.bin >new.bin", "fix"))
	equal(t, "uploaded", remote.HasLFS("oldold"), true)

	remote.Protect("guarded")
	wantRefusal(t, push("true", "guarded"), RefusedProtection)
	wantRefusal(t, push("mkdir -p .github/workflows; touch .github/workflows/ci.yml", "workflow"), RefusedWorkflows)
	remote.RequireSignatures()
	// A tree of its own: otherwise the commit would be one that GitHub already has.
	wantRefusal(t, push("rm -r .github; echo other >other.txt", "unsigned"), RefusedSignature)
}
