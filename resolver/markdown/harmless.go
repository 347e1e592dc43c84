package markdown

import (
	"regexp"
	"strconv"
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
	if safe, ok := settle(text, options, strings.TrimSpace); ok {
		return closeFence(safe)
	}
	return Block("", text)
}

// Inline is Harmless for text within a line. It becomes one line.
func Inline(text string) string { return inline(text, func(s string) string { return s }) }

// Cell is Inline for a table. Give it a cell's whole Markdown, such as that of Code.
func Cell(text string) string { return inline(text, escapePipes) }

func inline(text string, escape func(string) string) string {
	const lead = "x " // so that nothing is read as the start of a block
	text = oneLine(text)
	safe, ok := settle(lead+text, Options{}, func(s string) string { return s })
	if !ok {
		return escape(Code(text))
	}
	safe = strings.TrimSpace(strings.TrimPrefix(safe, lead))
	if strings.HasPrefix(safe, "~~~") || strings.HasPrefix(safe, "```") {
		safe = zeroWidthSpace + safe // at the start of a line, it would open a block
	}
	if strings.HasSuffix(safe, `\`) || strings.HasSuffix(safe, "!") || strings.HasSuffix(safe, "<") {
		safe += " " // must not join with what follows
	}
	return escape(safe)
}

func escapePipes(text string) string {
	// A pipe that has a backslash already must not get a second: they would pair up.
	return pipePattern().ReplaceAllString(text, `\|`)
}

var pipePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\*\|`) })

func normalize(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD").Replace(strings.ToValidUTF8(text, "\uFFFD"))
}

func oneLine(text string) string { return strings.Join(strings.Fields(normalize(text)), " ") }

// settle disarms text until nothing is left to disarm: an edit can change how the
// rest is read.
func settle(text string, options Options, tidy func(string) string) (safe string, ok bool) {
	for range maxPasses {
		d := parse(withoutHTML(), text)
		if d.simplified {
			break
		}
		d.removeInvisible(func(i int) bool { return strings.HasPrefix(text[max(i-1, 0):], "@"+zeroWidthSpace) })
		d.escapeEntities()
		d.escapeSyntax()
		d.breakMentions()
		d.breakClosingKeywords(options)
		if len(d.edits) == 0 {
			return withoutMarkers(text), true
		}
		text = tidy(d.edited())
	}
	return "", false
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
		case strings.HasPrefix(rest, "![") && !d.isEscaped(i), strings.HasPrefix(rest, "[^") && !d.isEscaped(i):
			d.replace(i, i, `\`) // an image; a footnote, in which indented code is text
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
	return (next < utf8.RuneSelf && unicode.IsLetter(next) || strings.ContainsRune("/!?", next)) && !autolinkPattern().MatchString(rest)
}

// breakMentions spares e-mail addresses. An entity or a backslash would not do:
// GitHub looks for mentions in the rendered text.
func (d *document) breakMentions() {
	for i := range len(d.source) - 1 {
		inWord := i > 0 && d.roles[i-1] == roleText && isAlphanumeric(d.source[i-1])
		if d.source[i] == '@' && d.roles[i] == roleText && !inWord && isAlphanumeric(d.source[i+1]) {
			d.replace(i+1, i+1, zeroWidthSpace)
		}
	}
}

func isAlphanumeric(b byte) bool {
	return b < utf8.RuneSelf && (unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)))
}

var closingPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:\b|_)(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[\s\p{Z}:*_~>\\]*` +
		`((?:\[[^\]\n]{0,200}\]\(|[\[(<*_~\\])*(?:(?:[\w.\\-]+/[\w.\\-]+)?#|gh\\?-|https?://[^\s/]+/[^\s/]+/[^\s/]+/(?:issues|pull)/)\d+)`)
})

func (d *document) breakClosingKeywords(options Options) {
	for _, m := range closingPattern().FindAllStringSubmatchIndex(d.source, -1) {
		own := options.Closes != 0 && d.source[m[2]:m[3]] == "#"+strconv.Itoa(options.Closes)
		if !own && d.roles[m[2]] != roleCode {
			word := "issue "
			if before, _ := utf8.DecodeLastRuneInString(d.source[:m[2]]); before == '\\' {
				m[2] = len(strings.TrimRight(d.source[:m[2]], `\`))
			} else if !unicode.IsSpace(before) {
				word = " " + word
			}
			d.replace(m[2], m[2], word)
		}
	}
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
