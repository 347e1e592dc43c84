package workspace

import (
	"slices"
	"strings"
	"testing"
)

// exportSamples holds what bash 3.2, bash 5.2 and POSIX mode print.
const exportSamples = "declare -x OLD=\"a\\\nb\"\n" +
	"declare -x NEW=$'a\\nb\\E\\'\\377'\n" +
	"declare -x NOVALUE\n" +
	"declare -ax LIST=([0]=\"x\")\n" +
	"export POSIX=\"\\$x \\\"y\\\"\"\n"

func TestParseExports(t *testing.T) {
	want := []string{"OLD=a\nb", "NEW=a\nb\x1b'\xff", `POSIX=$x "y"`}
	if got, err := parseExports(exportSamples); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func FuzzParseExports(f *testing.F) {
	f.Add(exportSamples)
	f.Add(`declare -x A=$'\000'`)
	f.Fuzz(func(t *testing.T, text string) {
		env, _ := parseExports(text)
		for _, entry := range env {
			if strings.IndexByte(entry, '=') < 1 || strings.ContainsRune(entry, 0) {
				t.Errorf("%q would keep a program from starting", entry)
			}
		}
	})
}
