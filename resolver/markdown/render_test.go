package markdown

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
)

// A renderer turns Markdown into HTML, and lets raw HTML through.
type renderer func(t testing.TB, source string) string

var gfm = goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))

func withGoldmark(t testing.TB, source string) string {
	var out bytes.Buffer
	if err := gfm.Convert([]byte(source), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func (render renderer) tree(t testing.TB, source string) *html.Node {
	root, err := html.Parse(strings.NewReader("<body>" + render(t, source)))
	if err != nil {
		t.Skip("nested too deeply for the test's HTML parser")
	}
	return root
}

func inside(n *html.Node, names ...string) bool {
	for parent := range n.Ancestors() {
		if slices.Contains(names, parent.Data) {
			return true
		}
	}
	return false
}

func textOf(n *html.Node) string {
	var text strings.Builder
	for child := range n.Descendants() {
		if child.Type == html.TextNode {
			text.WriteString(child.Data)
		}
	}
	return text.String()
}

func elements(root *html.Node, name string) (found []*html.Node) {
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && n.Data == name {
			found = append(found, n)
		}
	}
	return found
}

var (
	mention       = regexp.MustCompile(`(^|[^a-zA-Z0-9])@[a-zA-Z0-9]`)
	closing       = regexp.MustCompile(`(?i)\b(close[sd]?|fix(e[sd])?|resolve[sd]?):?\s+([\w-]+/[\w-]+)?#\d`)
	plainElements = strings.Fields("html head body p a em strong del code pre ul ol li blockquote hr br input h1 h2 h3 h4 h5 h6 table thead tbody tr th td")
)

// harm names what GitHub would act on in a rendered page.
func harm(root *html.Node) string {
	for n := range root.Descendants() {
		switch {
		case n.Type == html.CommentNode:
			return "comment " + n.Data
		case n.Type == html.ElementNode && !slices.Contains(plainElements, n.Data):
			return "element " + n.Data
		case n.Type == html.TextNode && !inside(n, "code", "a") && (mention.MatchString(n.Data) || closing.MatchString(n.Data)):
			return fmt.Sprintf("text %q", n.Data)
		}
	}
	return ""
}

var pieces = []string{
	"word", "é", " ", " ", " ", "\n", "\n", "\n\n", "\r\n", "\r", "\t", "    ", "\\", "`", "`", "``", "```", "\n```\n", "\n```go\n", "~~~", "\n~~~\n",
	"*", "_", "~~", "> ", "- ", "1. ", "# ", "|", "\n|a|b|\n|-|-|\n", "\n---\n", "[", "]", "(", ")", "!", ":", "\"", "<", ">", "&", "@", "#", "7",
	"@octocat", "@org/team", "&#64;octocat", "&commat;", "\u200B", "\u202E", "\U000E0041", "fixes ", "Closes: ", "fix&#101;s ", "#12", "o/r#3",
	"![alt](https://example.com/a.png)", "![r]", "\n[r]: https://example.com/a.png\n", "[^1]", "\n[^1]: note\n", "[text](https://example.com)",
	"https://example.com/", "www.example.com", "<https://example.com>", "<img src=x>", "<details>", "</details>", "<div>", "<!--", "-->", "<?x", MarkerPrefix + ":status -->",
}

// samples gives the same texts at every run.
func samples(count int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	texts := make([]string, count)
	for i := range texts {
		for range 1 + random.IntN(14) {
			texts[i] += pieces[random.IntN(len(pieces))]
		}
	}
	return texts
}

// checkPosted renders safe text between words of the bot's, which must stay their own.
func checkPosted(t testing.TB, render renderer, input, safe string) {
	t.Helper()
	root := render.tree(t, "Before.\n\n"+safe+"\n\nAfter `@code`.")
	if found := harm(root); found != "" || strings.Contains(safe, MarkerPrefix) {
		t.Errorf("%q became %q, which holds %s", input, safe, found)
	}
	if paragraphs := elements(root, "p"); textOf(paragraphs[len(paragraphs)-1]) != "After @code." {
		t.Errorf("%q became %q, which swallows what follows", input, safe)
	}
}

func checkWriters(t testing.TB, render renderer, input string) {
	t.Helper()
	safe := Harmless(input, Options{})
	checkPosted(t, render, input, safe)
	limit := len(safe) * 2 / 3
	short := Shorten(safe, limit)
	if len(short) > limit {
		t.Errorf("Shorten(%q, %d) = %q", safe, limit, short)
	}
	checkPosted(t, render, safe, short)
	checkPosted(t, render, input, "Said: "+Inline(input)+" and `@more`")

	table := "|a|b|\n|-|-|\n| " + Cell(input) + " | last |"
	checkPosted(t, render, input, table)
	if cells := elements(render.tree(t, table), "td"); len(cells) != 2 || textOf(cells[1]) != "last" {
		t.Errorf("%q breaks the table %q", input, table)
	}

	want := withoutMarkers(normalize(input))
	root := render.tree(t, "a "+Code(input)+" b\n\n"+Block("go`\n", input))
	if codes := elements(root, "code"); input != "" && longestRun(input) < maxTicks-1 && (len(codes) != 2 || harm(root) != "" ||
		textOf(codes[0]) != strings.ReplaceAll(want, "\n", " ") || textOf(codes[1]) != strings.TrimSuffix(want, "\n")+"\n") {
		t.Errorf("%q is not shown whole by %q and %q", input, Code(input), Block("", input))
	}
}

func checkCommandInCell(t *testing.T, render renderer) {
	const command = `grep 'a\|b' | wc`
	if shown := textOf(elements(render.tree(t, "|a|\n|-|\n|"+Cell(Code(command))+"|"), "td")[0]); shown != command {
		t.Errorf("a cell shows %q", shown)
	}
}

func TestWrittenTextRendersHarmless(t *testing.T) {
	t.Parallel()
	checkCommandInCell(t, withGoldmark)
	harmful := 0
	for _, input := range samples(3000) {
		if harm(renderer(withGoldmark).tree(t, input)) != "" {
			harmful++
		}
		checkWriters(t, withGoldmark, input)
	}
	if harmful < 1000 {
		t.Errorf("only %d samples were harmful to begin with", harmful)
	}
}

func TestVisibleKeepsWhatIsShownAndDropsComments(t *testing.T) {
	t.Parallel()
	for _, input := range samples(3000) {
		input = strings.ReplaceAll(strings.ReplaceAll(input, "\r", ""), "word", "SECRET")
		root := renderer(withGoldmark).tree(t, input)
		shown, hidden := strings.Count(textOf(root), "SECRET"), 0
		for n := range root.Descendants() {
			if n.Type == html.CommentNode {
				hidden += strings.Count(n.Data, "SECRET")
			}
		}
		kept := strings.Count(Visible(input), "SECRET")
		if !strings.Contains(input, "[^") && kept < shown || kept > strings.Count(input, "SECRET")-hidden {
			t.Errorf("Visible(%q) = %q; %d were shown and %d in comments", input, Visible(input), shown, hidden)
		}
	}
}

func FuzzMarkdown(f *testing.F) {
	for _, input := range samples(20) {
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		checkPosted(t, withGoldmark, input, Harmless(input, Options{}))
		if len(Prose(input)) != len(input) || len(Shorten(input, len(input)/2)) > len(input)/2 {
			t.Error("wrong length")
		}
		if plain := Plain(input, Options{}); mention.MatchString(plain) || closing.MatchString(plain) {
			t.Errorf("Plain gave %q", plain)
		}
		if strings.ContainsFunc(Visible(strings.ToValidUTF8(input, "")), spellsText) {
			t.Error("a tag character is left")
		}
	})
}
