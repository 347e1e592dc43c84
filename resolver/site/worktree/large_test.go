package worktree_test

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/resolver/git"
)

func TestManyFilesAndABigOneRoundTrip(t *testing.T) {
	t.Parallel()
	const big = "was a folder \"\\\n中"
	r := gittest.NewRun(t, gittest.Files{big + "/old": "1", "a": "1"})
	noise := make([]byte, 300_001)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	files := gittest.Files{"a": "2", big: "#!" + string(noise) + strings.Repeat("\x00", 16<<20)}
	for i := range 120 {
		files[fmt.Sprint("many/", i)] = fmt.Sprint("file ", i%110)
	}
	files.Write(t, r.Workspace.Root())

	change, left := r.Export()
	gittest.Equal(t, "left out", left, nil)
	if got := gittest.Must(fs.ReadFile(gittest.Must(r.Repo.FS(change.Tree)), big)); string(got) != files[big] {
		t.Errorf("the big file came back with %d other bytes", len(got))
	}
	saved := gittest.ReadAll(r.Repo.Save(t.Context(), change))
	gittest.Equal(t, "restored", gittest.Must(gittest.Open(t, git.Options{URL: r.Dir}).Restore(t.Context(), saved)), change)

	patch := filepath.Join(t.TempDir(), "patch")
	gittest.Check(t, os.WriteFile(patch, gittest.ReadAll(r.Repo.PatchFile(t.Context(), change)), 0o644))
	gittest.Equal(t, "patched", r.Sh("git apply --cached "+patch+"; git write-tree"), change.Tree)
	gittest.Equal(t, "reversed", r.Sh("git apply --cached -R "+patch+"; git write-tree"), r.Repo.TreeOf(r.Base))
}

func TestNoMirrorGetsAnExportedPack(t *testing.T) {
	t.Parallel()
	u, base := gittest.NewUpstream(t, gittest.Files{"a": "1"})
	options := git.Options{URL: u.Dir, Mirrors: t.TempDir()}
	repo := gittest.Open(t, options, base)
	blobs, content := repo.ImportBlobs(), strings.Repeat("secret", 1<<20)
	id := plumbing.ComputeHash(plumbing.BlobObject, []byte(content))
	gittest.Check(t, blobs.Add(t.Context(), id, int64(len(content)), strings.NewReader(content)))
	gittest.Check(t, blobs.Close())
	gittest.Equal(t, "size", len(gittest.Must(repo.Objects().Blob(id))), len(content))
	gittest.Must(repo.Fetch(t.Context(), u.Commit(gittest.Files{"a": "2"})))
	if _, err := gittest.Open(t, options, base).Objects().Blob(id); err == nil {
		t.Error("a later run can read the blob")
	}
}

func TestSavedChangesThatAreEmptyOrOfTheFirstFormatOpen(t *testing.T) {
	t.Parallel()
	r := gittest.NewRun(t, gittest.Files{"a": "1", "gone": "1"})
	empty, _ := r.Export()
	r.Agent("printf 2 >a; rm gone")
	change, _ := r.Export()
	type entry struct {
		Path, Mode string
		Content    []byte
	}
	var first bytes.Buffer
	gittest.Check(t, gob.NewEncoder(&first).Encode(struct {
		Version    int
		Base, Tree string
		Entries    []entry
	}{1, change.Base, change.Tree, []entry{{"a", "100644", []byte("2")}, {Path: "gone"}}}))

	resumed := gittest.Open(t, git.Options{URL: r.Dir})
	gittest.Equal(t, "empty", gittest.Must(resumed.Restore(t.Context(), gittest.ReadAll(r.Repo.Save(t.Context(), empty)))), empty)
	gittest.Equal(t, "first format", gittest.Must(resumed.Restore(t.Context(), first.Bytes())), change)
}
