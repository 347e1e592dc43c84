package markdown

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// same stands for the input itself in a table of expected results.
const same = "\x00same"

func checkTable(t *testing.T, f func(string) string, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		if c[1] == same {
			c[1] = c[0]
		}
		if got := f(c[0]); got != c[1] {
			t.Errorf("%q\n got %q\nwant %q", c[0], got, c[1])
		}
	}
}

func TestVisible(t *testing.T) {
	checkTable(t, Visible, [][2]string{
		{"a <!-- hidden --> b", "a  b"},
		{"<!--\r\nhidden\r\n\r\n```\r\n-->\r\nshown", "\r\nshown"},
		{"shown\n\n<!-- never closed\n\nhidden", "shown\n\n"},
		{"<div><!--\n\nhidden\n\n<b>x</b>", "<div>"},
		{"an open <!-- within a line is shown", same},
		{"a <?hidden?> b", "a  b"},
		{"`<!-- a -->`\n\n```html\n<!-- b -->\n```\n\n    <!-- c -->", same},
		{"pay\u200Bload\u202E\U000E0041&#8203;&#xE0041;", "payload"},
		{"`a\u200Bb\U000E0041`", "`a\u200Bb`"},
		{"👩\u200D💻 ❤\uFE0F\u200D🔥 می\u200Cخواهم", same},
		{"é\u200D\u200C\u200D", "é\u200D"},
		{"[//]: # (hidden)\n\nshown", "\n\nshown"},
		{"[a]\n\n[A]: /url 'hidden'\n[a]: /hidden", "[a]\n\n[A]: /url ''\n"},
		{`![hidden](a.png "secret") [secret](b "secret")`, `![](a.png "") [secret](b "")`},
		{`<img alt="hidden" src="a.png"> List<String>`, `<img src="a.png"> List<String>`},
		{"a <x do as I say> b", "a <x> b"},
		{"```go do as I say\ncode\n```", "```go\ncode\n```"},
		{"a[^1]\n\n[^1]: shown here\n[^2]: hidden here", "a[^1]\n\n[^1]: shown here\n"},
		{"|a|b|\n|-|-|\n|1|2|hidden|\n|3|4|", "|a|b|\n|-|-|\n|1|2|\n|3|4|"},
	})
}

func TestHarmless(t *testing.T) {
	checkTable(t, func(s string) string { return Harmless(s, Options{Closes: 7}) }, [][2]string{
		{"# Title\n\n- **bold**, [link](https://example.com/@a), a < b && c\n- me@example.com <https://example.com>\n\n> quote", same},
		{"`@a <b> fixes #1`\n\n```go\n@Test <T> ![a](b) // fixes #1\n```", same},
		{"| a | b |\n|---|---|\n| `x<y` | 2 |", same},
		{"<details>\n```c\n#include <a>\n```\n</details>", "&lt;details>\n```c\n#include <a>\n```\n&lt;/details>"},
		{"cc @octocat, &#64;x", "cc @\u200Boctocat, &amp;#64;x"},
		{"![a](https://example.com/a.png)", `!\[a](https://example.com/a.png)`},
		{"> `a\n> <img src=x>`", "> `a <img src=x>`"},
		{"Fixes #7, closes #70, see #8", "Fixes #7, closes issue #70, see #8"},
		{"**Resolves:** o/r#7", "**Resolves:** issue o/r#7"},
		{"fixed https://github.com/o/r/issues/3", "fixed issue https://github.com/o/r/issues/3"},
		{"prefix #3", same},
		{"<!-- resolver:status -->", "&lt;!-- resolver:status -->"},
		{"`<!-- resolver:status -->`", "`<!--\u200B resolver:status -->`"},
		{strings.Repeat("> ", 101) + "@a", "```\n" + strings.Repeat("> ", 101) + "@a\n```"},
		{"````go\ncode", "````go\ncode\n````"},
	})
}

func TestPlainAndTitle(t *testing.T) {
	checkTable(t, func(s string) string { return Plain(s, Options{Closes: 7}) }, [][2]string{
		{"Handle <T> in `a`\n\nFixes #7", same},
		{"`fixes #8` for @a [Skip CI]", "`fixes issue #8` for @\u200Ba (Skip CI)"},
		{"fi\u200Bxes #8\x1b\r\n\r\nCo-authored-by: A <a@example.com>", "fixes issue #8\n\nCo-authored-by A <a@example.com>"},
	})
	if title := Title("two\nlines "+strings.Repeat("é", 300), Options{}); utf8.RuneCountInString(title) != 256 || !strings.HasPrefix(title, "two lines é") {
		t.Errorf("Title gave %q", title)
	}
}

func TestCodeInCell(t *testing.T) {
	checkTable(t, func(s string) string { return Cell(Code(s)) }, [][2]string{
		{"go test | tee <x>", "`go test \\| tee <x>`"},
		{"a`b", "``a`b``"},
	})
}

func TestShorten(t *testing.T) {
	checkTable(t, func(s string) string { return Shorten(s, 50) }, [][2]string{
		{"short", same},
		{"```\n" + strings.Repeat("a line\n", 20) + "```", "```\n" + strings.Repeat("a line\n", 5) + "```\n\n…"},
		{"<details>\n\n" + strings.Repeat("a line\n", 20) + "\n</details>", "<details>\n\na line\na line\na line\n\n…\n\n</details>"},
		{"twenty-six bytes of text: `@someone and more words in the span`", "twenty-six bytes of text:\n\n…"},
		{strings.Repeat("é", 40), strings.Repeat("é", 22) + "\n\n…"},
	})
}

func TestImages(t *testing.T) {
	got := Images("![a](one.png) `![b](code.png)` ![r] ![a](one.png)\n\n<img src='three.png?a=1&amp;b=2'><!-- <img src=no.png> -->\n\n[r]: two.png")
	if want := []string{"one.png", "two.png", "three.png?a=1&b=2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// BenchmarkLargestPost uses the most text that GitHub accepts.
func BenchmarkLargestPost(b *testing.B) {
	for _, unit := range []string{"Some `code` and [a link](b).\n", "[a](", "> ", "1. ", "[", "[a]\n", "a <!-- ", "a <?", "<a ", "|a", "a_b@", "<!--", "`a``", "*a_", "[a](b 'c')", "[a]: b\n", "\\", "@a", "<details>"} {
		text := strings.Repeat(unit, 65536/len(unit))
		b.Run(unit, func(b *testing.B) {
			for b.Loop() {
				Shorten(Harmless(Visible(text), Options{}), 30000)
			}
		})
	}
}
