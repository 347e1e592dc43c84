//go:build integration

package checkout

import (
	"strings"
	"testing"
)

func TestTheRealGitLFSAgrees(t *testing.T) {
	t.Parallel()
	server, _ := serveLFS(t, "old")
	u, base := newUpstream(t, files{".gitattributes": lfsAttributes, "old.bin": pointerTo("old")})
	r := run{upstream: u, base: base, repo: open(t, Options{URL: server + u.dir, Token: fixedToken(testToken)}, base)}
	r.tree, r.ws = checkOut(t, r.repo, base)

	// A set-up may install git-lfs, which then finds the objects without a remote.
	own := r.agent(`git lfs install --local --force >/dev/null; rm old.bin; git checkout -q old.bin 2>/dev/null; test "$(cat old.bin)" = old
		printf new >new.bin; git add -A; git write-tree`)
	change, _ := r.export()
	equal(t, "tree", change.Tree, own)
	check(t, r.repo.Push(t.Context(), botCommit(r.repo, change.Tree, "Fix", base), "fix", ""))

	address := strings.Replace(server, "://", "://"+gitUser+":"+testToken+"@", 1) + u.dir
	equal(t, "a person's clone", sh(t, t.TempDir(), "git clone -q -b fix "+address+" .; (git lfs install --local; git lfs pull) >/dev/null 2>&1; cat *.bin"), "newold")
}
