package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/story"
)

func TestAPageTakesWhatTheLogLacksFromThePatchBesideIt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, content := range map[string]string{
		"events.jsonl": `{"v":1,"seq":0,"time":"2027-01-02T07:15:15Z","note":{"topic":"change","data":` +
			`{"files":[{"path":"a","status":"modified","added":1,"removed":1}],"patch":"diff --git a/a b/a\n--- …"}}}` + "\n",
		"change.patch": "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-the old line\n+the new line\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	story.Holds(t, program(t, "log|"+dir+"|--format|html").exits(0).stdout.String(), "-the old line")
}
