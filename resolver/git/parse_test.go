package git

import (
	"strings"
	"testing"
)

func FuzzGitOutput(f *testing.F) {
	f.Add(":100644 100644 a b R90\x00a\x00b\x001\t2\t\x00a\x00b\x00")
	f.Add(lfsVersionLine + "oid sha256:" + strings.Repeat("a", 64) + "\nsize 1\n")
	f.Fuzz(func(t *testing.T, output string) {
		if changed, err := parseFileChanges(output); err == nil && len(changed) > strings.Count(output, "\x00")/3 {
			t.Errorf("made up files: %v", changed)
		}
		if p, ok := parsePointer([]byte(output)); ok && (strings.ContainsAny(p.OID, "./") || p.Size < 0) {
			t.Errorf("took the pointer %v", p)
		}
	})
}
