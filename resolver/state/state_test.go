package state_test

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/resolver/state"
)

// A patch that is written over in place is lost to a kill or a full disk.
func TestAPatchIsReplacedWhole(t *testing.T) {
	folder := state.Folder(t.TempDir())
	check(t, folder.SavePatch("1", strings.NewReader("first")))
	reader, err := os.Open(folder.PatchPath("1"))
	check(t, err)
	defer reader.Close()
	check(t, folder.SavePatch("1", strings.NewReader("second")))

	earlier, _ := io.ReadAll(reader)
	now, _ := os.ReadFile(folder.PatchPath("1"))
	if string(earlier) != "first" || string(now) != "second" {
		t.Errorf("%q, then %q", earlier, now)
	}
}
