package checkout

import (
	"os"
	"os/exec"
	"testing"
)

func TestGit3sDefaultFormatsChangeNothing(t *testing.T) {
	u, base := newUpstream(t, files{"a": "1\n"})
	bin := t.TempDir()
	files{"git": `#!/bin/sh
export GIT_DEFAULT_HASH="${GIT_DEFAULT_HASH:-sha256}" GIT_DEFAULT_REF_FORMAT="${GIT_DEFAULT_REF_FORMAT:-reftable}"
exec '` + must(exec.LookPath("git")) + `' "$@"
`}.write(t, bin)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	equal(t, "the default", sh(t, t.TempDir(), "git init -q; git rev-parse --show-object-format"), "sha256")

	r := run{upstream: u, base: base, repo: open(t, Options{URL: u.dir})}
	equal(t, "heads", must(r.repo.Fetch(t.Context(), BranchRef("main"))), map[string]string{BranchRef("main"): base})
	r.tree, r.ws = checkOut(t, r.repo, base)
	equal(t, "the agent's HEAD", r.agent("echo 2 >a; git rev-parse HEAD"), base)
	change, _ := r.export()
	check(t, r.repo.Push(t.Context(), botCommit(r.repo, change.Tree, "fix", base), "fix", ""))
	equal(t, "pushed", u.sh("git show fix:a"), "2")
}
