package worktree_test

import (
	"testing"

	"github.com/issueresolver/issue-resolver/internal/gittest"
)

// Other systems' file systems refuse such names.
func TestNamesThatAreNotUTF8(t *testing.T) {
	t.Parallel()
	r := gittest.NewRun(t, gittest.Files{"old\xe9": "1"})
	want := gittest.Files{"old\xe9": "2", "dir\xff/new\xe9": "3"}
	want.Write(t, r.Workspace.Root())
	change, _ := r.Export()
	gittest.Equal(t, "exported", r.FilesOf(change.Tree), want)
	gittest.Equal(t, "restored", gittest.Must(r.Repo.Restore(t.Context(), gittest.ReadAll(r.Repo.Save(t.Context(), change)))), change)
}
