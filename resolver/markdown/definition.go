package markdown

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var definitionPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		label       = `\[((?:[^\[\]\\]|\\.)+)\]`
		destination = `(<(?:[^<>\n\\]|\\.)*>|[^\s<]\S*)`
		title       = `("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\((?:[^()\\]|\\.)*\))`
	)
	return regexp.MustCompile(`(?s)^[ \t]*` + label + `:\s*` + destination + `(?:\s+` + title + `)?[ \t\r]*\n`)
})

// definitionParser takes the link definitions off the start of a paragraph. goldmark's
// own goes through all the paragraph's lines for each.
type definitionParser struct{}

func (definitionParser) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	source, lines, parent := reader.Source(), segments(paragraph.Lines()), paragraph.Parent()
	var rest []byte
	for _, line := range lines {
		rest = append(rest, source[line.Start:line.Stop]...)
	}
	rest = append(rest, '\n')
	for len(lines) > 0 {
		m := definitionPattern().FindSubmatchIndex(rest)
		if m == nil || util.IsBlank(rest[m[2]:m[3]]) {
			paragraph.Lines().SetSliced(paragraph.Lines().Len()-len(lines), paragraph.Lines().Len())
			return
		}
		label, destination, title := rest[m[2]:m[3]], rest[m[4]:m[5]], span{m[6] + 1, m[7] - 1}
		if destination[0] == '<' {
			destination = destination[1 : len(destination)-1]
		}
		own := lines[:bytes.Count(rest[:m[1]], []byte("\n"))]
		definition := ast.NewLinkReferenceDefinition(label, destination, nil)
		definition.Lines().AppendAll(own[:len(own)-1])
		definition.Lines().Append(own[len(own)-1].TrimRightSpace(source))
		definition.SetAttributeString(titleLines, locate(own, title))
		parent.InsertBefore(parent, paragraph, definition)
		pc.AddReference(parser.NewReference(label, destination, nil))
		rest, lines = rest[m[1]:], lines[len(own):]
	}
	parent.RemoveChild(parent, paragraph)
}

// locate gives the places in the source of a part of the joined lines.
func locate(lines []text.Segment, part span) (places []text.Segment) {
	offset := 0
	for _, line := range lines {
		length := line.Stop - line.Start
		start, end := max(part.start-offset, 0), min(part.end-offset, length)
		if start < end {
			places = append(places, text.NewSegment(line.Start+start, line.Start+end))
		}
		offset += length
	}
	return places
}
