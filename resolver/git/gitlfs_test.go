//go:build integration

package git_test

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/resolver/git"
)

func TestTheRealGitLFSAgrees(t *testing.T) {
	t.Parallel()
	server, _ := serveLFS(t, "old")
	u, base := gittest.NewUpstream(t, gittest.Files{".gitattributes": lfsAttributes, "old.bin": pointerTo("old")})
	r := gittest.Run{Upstream: u, Base: base, Repo: gittest.Open(t, git.Options{URL: server + u.Dir, Token: fixedToken(testToken)}, base)}
	r.Tree, r.Workspace = gittest.CheckOut(t, r.Repo, base)

	// A set-up may install git-lfs, which then finds the objects without a remote.
	own := r.Agent(`git lfs install --local --force >/dev/null; rm old.bin; git checkout -q old.bin 2>/dev/null; test "$(cat old.bin)" = old
		printf new >new.bin; git add -A; git write-tree`)
	change, _ := r.Export()
	gittest.Equal(t, "tree", change.Tree, own)
	gittest.Check(t, r.Repo.Push(t.Context(), gittest.BotCommit(r.Repo, change.Tree, "Fix", base), "fix", ""))

	address := strings.Replace(server, "://", "://"+git.GitUser+":"+testToken+"@", 1) + u.Dir
	gittest.Equal(t, "a person's clone", gittest.Sh(t, t.TempDir(), "git clone -q -b fix "+address+" .; (git lfs install --local; git lfs pull) >/dev/null 2>&1; cat *.bin"), "newold")
}
