package markdown

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/property"
)

// costly are inputs that have cost more than their length, here or in other parsers.
var costly = []property.Shape{
	{"", "|a", "|\n", "|-", "|\n", "x\n"},
	{"|a|\n|-|\n", "|`\\|`|\n"},
	{"", "\\``\n"},
	{"", "`", "", "a\n", "", "`"},
	{"", "[a]: b\n"},
	{"[a]: b '", "c\n", "'"},
	{"[a]: ", "é", "\n\n", "![a]"},
	{"[a]: b '", "c", "'\n\n", "[a]"},
	{"", "[a]\n"},
	{"", "[\n]"},
	{"", "[", "", "]"},
	{"", "![", "a", "](b)"},
	{"", "![\n", "a", "](b)\n"},
	{"", "[a]("},
	{"", "[a](b 'c')\n"},
	{"[[]", "a", "](b '", "a", "')"},
	{"", "[`]`](b '`')\n"},
	{"", "![[a](b 'c')\n"},
	{"", "- ", "a\n", "\n"},
	{"> ", "- ", "a\n", ">\n> \n"},
	{"", "> ", "", "a\n"},
	{"", "<details>\n\n"},
	{"", "<a b='"},
	{"a ", "<!-- "},
	{"<a ", "b=c ", ">"},
	{"", "\\", "", "[^"},
	{"", "fixes [a]("},
	{"", "www.a.b_"},
	{"http://a.b/", ")"},
}

var readers = map[string]func(string){
	"Visible":  func(s string) { Visible(s) },
	"Prose":    func(s string) { Prose(s) },
	"Targets":  func(s string) { Targets(s) },
	"Images":   func(s string) { Images(s) },
	"Harmless": func(s string) { Harmless(s, Options{}) },
	"Shorten":  func(s string) { Shorten(s, len(s)/2) },
	"Plain":    func(s string) { Plain(s, Options{}) },
	"Block":    func(s string) { Block("", Code(s)) },
}

func TestCostIsInProportionToTheText(t *testing.T) {
	for name, read := range readers {
		t.Run(name, func(t *testing.T) {
			property.Linear(t, read, costly...)
			property.Linear(t, read, property.Shapes(30, pieces...)...)
		})
	}
}

func TestTextPastLongRunsIsStillRead(t *testing.T) {
	wide := strings.Repeat("|a", 2000) + "\n" + strings.Repeat("|-", 2000) + "\n" + strings.Repeat("x\n", 2000)
	blank := "- a\n" + strings.Repeat("\n", 50)
	checkTable(t, Visible, [][2]string{
		{wide + "`a|<!-- hidden -->|b`", wide + "`a||b`"},
		{blank + "    <!-- hidden -->", blank + "    "},
		{blank + "      <!-- code -->", same},
		{"[a]: b '" + strings.Repeat("hidden\n", 5000) + "'\nshown", "\nshown"},
		{"> [a\n> b]\n\n[a b]: used", same},
	})
}
