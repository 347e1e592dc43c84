//go:build integration

package fakegithub_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

func TestTheRealGitLFSDownloadsAndUploads(t *testing.T) {
	w := newWorld(t)
	w.repo.Push(fakegithub.Change{Files: files{".gitattributes": "*.bin filter=lfs -text\n"}, LFS: files{"old.bin": "old data"}})
	work := w.clone()
	work.git("lfs", "install", "--local")
	work.git("lfs", "pull")
	equal(t, string(ok(os.ReadFile(filepath.Join(work.dir, "old.bin")))), "old data")

	work.commit("new.bin", "new data")
	reader := w.as(w.repo.ActionsToken(fakegithub.Permissions{"contents": "read"}))
	work.refused("lfs", "push", reader.remote(), "main")
	equal(t, w.repo.HasLFS("new data"), false)
	work.git("push")
	equal(t, w.repo.HasLFS("new data"), true)
	equal(t, w.repo.Files("main")["new.bin"], fakegithub.LFSPointer("new data"))
}
