package files

import (
	"strings"
	"testing"
)

func TestMalformedPatches(t *testing.T) {
	for text, want := range map[string]string{
		"--- a/f\n+++ b/f":                                       "must start with",
		"*** Begin Patch":                                        "must end with",
		"*** Begin Patch\n*** End Patch":                         "names no file",
		"*** Begin Patch\n+a\n*** End Patch":                     "line 2 of the patch: expected",
		"*** Begin Patch\n*** Add File: f\na\n*** End Patch":     "line 3 of the patch: each line",
		"*** Begin Patch\n*** Update File: f\n@@\n*** End Patch": "changes nothing",
		"*** Begin Patch\n*** Delete File:\n*** End Patch":       "needs a path",
	} {
		if _, err := parsePatch(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzPatch(f *testing.F) {
	f.Add("a\r\nb\xe9\nc", "*** Update File: f\n@@ a\n b\uFFFD\n-c\n+d\n*** End of File")
	f.Add("x\nx\n", "*** Update File: f\n*** Move to: g\n@@\n-x\n@@\n+y\n\n x")
	f.Fuzz(func(t *testing.T, content, body string) {
		sections, _ := parsePatch(beginPatch + "\n" + body + "\n" + endPatch)
		for _, s := range sections {
			d := parseDocument(content)
			want := len(d.lines)
			for _, h := range s.hunks {
				want += len(h.side('-')) - len(h.side('+'))
			}
			if err := d.applyHunks(s.hunks); err == nil && len(d.lines) != want {
				t.Errorf("got %d lines, want %d", len(d.lines), want)
			}
		}
	})
}
