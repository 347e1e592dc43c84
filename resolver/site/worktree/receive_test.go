package worktree

import (
	"bufio"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
)

const (
	blobOfX   = "c1b0730e0133447badcfd47fd144e254807b06e1"
	goodIndex = "\x00100644 " + blobOfX + " 0\ta\x00\x00"
	goodBlob  = blobOfX + " blob 1\nx\n"
)

func readStream(repo *git.Repository, stream string) (git.Edits, error) {
	in := &receiver{repo: repo, wanted: map[string]byte{"a": byAttributes}, left: screen.Omissions{}, files: git.Edits{}, maxSize: 100, budget: 50}
	return in.files, in.read(context.Background(), bufio.NewReader(strings.NewReader(stream)))
}

func TestTheReceiverBelievesNothing(t *testing.T) {
	t.Parallel()
	repo := emptyRepository(t)
	got, err := readStream(repo, goodIndex+goodBlob)
	if err != nil || !slices.Equal(got.Paths(), []string{"a"}) {
		t.Fatalf("a good stream gave %q, %v", got.Paths(), err)
	}
	for stream, want := range map[string]string{
		strings.Replace(goodIndex, "\ta", "\t.git/config", 1) + goodBlob: "not asked for",
		strings.Replace(goodIndex, "100644", "040000", 1) + goodBlob:     "not asked for",
		goodIndex + blobOfX + " blob 1\ny\n":                             "does not match",
		goodIndex + blobOfX + " blob 999999999999\n":                     "oversized",
		goodIndex + blobOfX + " blob 60\n":                               "more than 1 GiB",
		goodIndex + blobOfX + " tree 1\nx\n":                             "malformed",
		goodIndex + blobOfX + " blob 9\nx":                               "EOF",
		goodIndex + goodBlob + "../../x lfs 1\nx\n":                      "not the id",
		goodIndex + goodBlob + strings.Repeat("0", 64) + " lfs 1\nx\n":   "does not match",
		"a\x00a\x00a\x00": "more files",
	} {
		if _, err := readStream(repo, stream); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", stream, err, want)
		}
	}
}

func FuzzWorkspaceOutput(f *testing.F) {
	f.Add(goodIndex + goodBlob)
	f.Add("AM a\x00?? b/\x00!! c\x00AD ../d\x00")
	repo := emptyRepository(f)
	f.Fuzz(func(t *testing.T, stream string) {
		got, _ := readStream(repo, stream)
		if delete(got, "a"); len(got) > 0 {
			t.Errorf("took %q", got.Paths())
		}
		found, _ := parseStatus(bufio.NewReader(strings.NewReader(stream)))
		for _, name := range slices.Concat(found.modified, found.deleted, found.untracked) {
			if !filepath.IsLocal(name) {
				t.Errorf("took the path %q", name)
			}
		}
	})
}

func emptyRepository(t testing.TB) *git.Repository {
	repo, err := git.Open(t.Context(), git.Options{Dir: t.TempDir(), URL: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = repo.Close() })
	return repo
}
