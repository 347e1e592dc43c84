//go:build integration

package markdown

import (
	"os/exec"
	"strings"
	"testing"
)

// withCmark renders with GitHub's own parser, which differs from goldmark in corners.
func withCmark(t testing.TB, source string) string {
	cmd := exec.Command("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough", "-e", "footnotes")
	cmd.Stdin = strings.NewReader(source)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("cmark-gfm: %v", err)
	}
	return string(out)
}

func TestWrittenTextIsHarmlessToGitHubsParser(t *testing.T) {
	checkCommandInCell(t, withCmark)
	corners := []string{
		"https://example.com/`<img src=x>`",
		"https://example.com/![a](b)",
		"`a\n<div><img src=x>`",
		"`a\n[^1]: <img src=x>`[^1]",
		"a[^1]\n\n[^1]: note\n\n    <img src=x>",
		"a " + strings.Repeat("`", 81) + "<img src=x>" + strings.Repeat("`", 81),
		"|a|b|\n|-|-|\n|`x|<img src=x>`|",
	}
	for _, input := range append(corners, samples(500)...) {
		checkWriters(t, withCmark, input)
	}
}
