package markdown

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
)

const (
	zeroWidthSpace = "\u200B"
	// maxPasses is far more than text needs that was not made to resist.
	maxPasses = 8
)

// Options adjust what is harmless.
type Options struct {
	// Closes is the one issue that the text may close, as "Fixes #N"; 0 for none.
	Closes int
}

// Harmless makes a model's text safe to post, leaving ordinary Markdown and code
// as they are. Mentions notify nobody, images become links, HTML shows as text,
// "fixes #1" becomes "fixes issue #1", which closes nothing, and an open code
// block is closed. Text that is too tangled to be sure of becomes a code block.
//
// The result must stand between blank lines, outside any list, quotation or
// table. Use Inline or Cell elsewhere.
func Harmless(text string, options Options) string {
	text = strings.TrimSpace(normalize(text))
	if safe, ok := settle(text, options); ok {
		return closeFence(safe)
	}
	return Block("", text)
}

func normalize(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD").Replace(strings.ToValidUTF8(text, "\uFFFD"))
}

func oneLine(text string) string { return strings.Join(strings.Fields(normalize(text)), " ") }

// settle disarms text until nothing is left to disarm: an edit can change how the
// rest is read.
func settle(text string, options Options) (safe string, ok bool) {
	for range maxPasses {
		d := parse(withoutHTML(), text)
		if d.simplified {
			break
		}
		d.joinCodeSpans()
		if len(d.edits) > 0 {
			text = d.edited()
			continue
		}
		d.removeInvisible(func(i int) bool { return strings.HasPrefix(text[max(i-1, 0):], "@"+zeroWidthSpace) })
		d.escapeEntities()
		d.escapeSyntax()
		d.breakMentions()
		d.breakClosingKeywords(options)
		if len(d.edits) == 0 {
			return withoutMarkers(text), true
		}
		text = strings.TrimSpace(d.edited())
	}
	return "", false
}

// joinCodeSpans puts each code span on one line, where it looks the same. HTML or a
// footnote at the start of a line would end the span, and come to life.
func (d *document) joinCodeSpans() {
	d.walk(func(n ast.Node) bool {
		last, ok := n.LastChild().(*ast.Text)
		if !ok || n.Kind() != ast.KindCodeSpan {
			return true
		}
		end := last.Segment.Stop + strings.IndexByte(d.source[last.Segment.Stop:], '`')
		for i := max(n.Pos(), 0); i < end; i++ {
			if d.source[i] == '\n' {
				next := i + 1
				for d.roles[next] == roleSyntax && strings.IndexByte("> \t", d.source[next]) >= 0 {
					next++
				}
				d.replace(i, next, " ")
			}
		}
		return false
	})
}

// escapeEntities shows as written the references that could spell a mention or a keyword.
func (d *document) escapeEntities() {
	d.entities(func(at span, decoded string) {
		if strings.ContainsFunc(decoded, func(r rune) bool {
			return r < utf8.RuneSelf && !strings.ContainsRune("<>&\"'`", r) || isInvisible(r)
		}) {
			d.escape(at.start, "&amp;")
		}
	})
}

// escape replaces a character, and the backslash that it may have, by an entity.
func (d *document) escape(i int, entity string) {
	if d.isEscaped(i) {
		d.replace(i-1, i+1, entity)
	} else {
		d.replace(i, i+1, entity)
	}
}

func (d *document) isEscaped(i int) bool { return (i-len(strings.TrimRight(d.source[:i], `\`)))%2 == 1 }

var autolinkPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^<https?://[^\\s<>`]*>") })

func (d *document) escapeSyntax() {
	inAddress := false
	for i := range len(d.source) {
		rest := d.source[i:]
		switch b := rest[0]; {
		case d.roles[i] == roleCode, b == ' ', b == '\t', b == '\n':
			inAddress = false
		case b == '<' && opensHTML(rest):
			d.escape(i, "&lt;")
		case b == '`' && d.roles[i] == roleText:
			d.escape(i, "&#96;") // unmatched, it could pair with one of the bot's
		case b == '`' && inAddress:
			d.replace(i, i, " ") // GitHub would take it as part of the address, and the code as text
			inAddress = false
		case strings.HasPrefix(rest, "!["), strings.HasPrefix(rest, "[^") && !d.isEscaped(i):
			d.replace(i+1, i+1, `\`) // an image; a footnote, in which indented code is text
		case strings.HasPrefix(rest, "://"), strings.HasPrefix(rest, "www."):
			inAddress = true
		}
	}
}

func opensHTML(rest string) bool {
	if len(rest) == 1 {
		return false
	}
	next := rune(rest[1])
	opens := next < utf8.RuneSelf && unicode.IsLetter(next) || strings.ContainsRune("/!?", next)
	return opens && !autolinkPattern().MatchString(rest)
}

// closeFence closes a code block that would swallow what follows the text.
func closeFence(text string) string {
	if !strings.Contains(text, "```") && !strings.Contains(text, "~~~") {
		return text
	}
	d := parse(withHTML(), text+"\n\nx")
	if block, ok := d.root.LastChild().(*ast.FencedCodeBlock); ok {
		return text + "\n" + d.runAt(block.Pos(), "`~")
	}
	return text
}
