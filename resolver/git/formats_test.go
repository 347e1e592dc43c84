package git_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/resolver/git"
)

func TestGit3sDefaultFormatsChangeNothing(t *testing.T) {
	u, base := gittest.NewUpstream(t, gittest.Files{"a": "1\n"})
	bin := t.TempDir()
	gittest.Files{"git": `#!/bin/sh
export GIT_DEFAULT_HASH="${GIT_DEFAULT_HASH:-sha256}" GIT_DEFAULT_REF_FORMAT="${GIT_DEFAULT_REF_FORMAT:-reftable}"
exec '` + gittest.Must(exec.LookPath("git")) + `' "$@"
`}.Write(t, bin)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	gittest.Equal(t, "the default", gittest.Sh(t, t.TempDir(), "git init -q; git rev-parse --show-object-format"), "sha256")

	r := gittest.Run{Upstream: u, Base: base, Repo: gittest.Open(t, git.Options{URL: u.Dir})}
	gittest.Equal(t, "heads", gittest.Must(r.Repo.Fetch(t.Context(), git.BranchRef("main"))), map[string]string{git.BranchRef("main"): base})
	r.Tree, r.Workspace = gittest.CheckOut(t, r.Repo, base)
	gittest.Equal(t, "the agent's HEAD", r.Agent("echo 2 >a; git rev-parse HEAD"), base)
	change, _ := r.Export()
	gittest.Check(t, r.Repo.Push(t.Context(), gittest.BotCommit(r.Repo, change.Tree, "fix", base), "fix", ""))
	gittest.Equal(t, "pushed", u.Sh("git show fix:a"), "2")
}
