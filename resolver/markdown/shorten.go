package markdown

import (
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
)

const (
	ellipsis = "…"
	digits   = "0123456789"
)

// Shorten cuts text to at most limit bytes, and shows the cut by an ellipsis. It
// closes an open code block and open <details>, and cuts no code span, tag or
// comment in two, so that harmless text stays harmless.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	// What lies far beyond the limit need not be parsed.
	d := parse(withHTML(), text[:min(len(text), 2*max(limit, 0)+4096)])
	for room := limit - len("\n\n"+ellipsis); room > 0; {
		cut := d.cutBefore(room)
		short := closeFence(strings.TrimRight(text[:cut], " \t\r\n")) + "\n\n" + ellipsis
		_, open := parse(withHTML(), short).enclosed("details")
		short += strings.Repeat("\n\n</details>", open)
		if len(short) <= limit {
			return strings.TrimLeft(short, "\n")
		}
		room = cut - min(len(short)-limit, (cut+1)/2)
	}
	if limit < len(ellipsis) {
		return ""
	}
	return ellipsis
}

// cutBefore prefers the end of a line, then of a word, unless that wastes half the room.
func (d *document) cutBefore(room int) int {
	cut := strings.LastIndexByte(d.source[:room+1], '\n')
	if cut < room/2 {
		cut = strings.LastIndexByte(d.source[:room+1], ' ')
	}
	if cut < room/2 {
		for cut = room; cut > 0 && !utf8.RuneStart(d.source[cut]); cut-- {
			continue
		}
		cut = len(strings.TrimRight(d.source[:cut], digits)) // #123 must not become #12
		if at := strings.LastIndexAny(d.source[:cut], "@ \n"); at >= 0 && d.source[at] == '@' {
			cut = at // half an address may be a mention
		}
	}
	for at := range d.markup() {
		if at.start < cut && cut < at.end {
			cut = at.start
		}
	}
	return d.beforeInline(cut)
}

// beforeInline moves a cut to the start of the code span or link that it falls in.
func (d *document) beforeInline(cut int) int {
	var last ast.Node
	d.walk(func(n ast.Node) bool {
		if n.Type() == ast.TypeInline && n.Pos() >= 0 && n.Pos() <= cut {
			last = n
		} else if n.Type() == ast.TypeBlock && n.Pos() >= 0 && n.Pos() <= cut {
			last = nil
		}
		return n.Kind() != ast.KindCodeSpan && n.Kind() != ast.KindLink
	})
	if last == nil || last.Kind() == ast.KindText {
		return cut
	}
	lineEnd := strings.HasPrefix(d.source[cut:], "\n") || strings.HasPrefix(d.source[cut:], "\r")
	if lineEnd && last.NextSibling() == nil && cut >= endOfBlock(last) {
		return cut
	}
	return last.Pos()
}

func endOfBlock(n ast.Node) int {
	for n.Type() != ast.TypeBlock {
		n = n.Parent()
	}
	if lines := n.Lines(); lines.Len() > 0 {
		return lines.At(lines.Len() - 1).Stop
	}
	return 0
}
