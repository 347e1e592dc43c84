package markdown

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"
)

const (
	// maxTicks is the longest run of backticks that opens a code span on GitHub.
	maxTicks = 80
	// goldmark's time grows with the square of these two.
	maxNesting      = 100
	maxLinksOnALine = 500
)

var (
	withHTML = sync.OnceValue(func() parser.Parser { return newParser(nil, extension.Table) })
	// withoutHTML reads text as it will be read once its HTML is escaped.
	withoutHTML = sync.OnceValue(func() parser.Parser {
		return newParser([]any{parser.NewHTMLBlockParser(), parser.NewRawHTMLParser()}, extension.Table, extension.Linkify)
	})
)

// newParser always leaves out emphasis, which hides nothing and can take quadratic time.
func newParser(without []any, extensions ...goldmark.Extender) parser.Parser {
	unwanted := func(v util.PrioritizedValue) bool {
		return v.Value == parser.NewEmphasisParser() || slices.Contains(without, v.Value)
	}
	return goldmark.New(goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), unwanted)...),
		parser.WithInlineParsers(slices.DeleteFunc(parser.DefaultInlineParsers(), unwanted)...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)), goldmark.WithExtensions(extensions...)).Parser()
}

// viewOf gives the parser a copy of the source with the same positions, in which
// punctuation past the limits is a letter.
func viewOf(source string) (view []byte, simplified bool) {
	view = []byte(source)
	nesting, links, inMargin := 0, 0, true
	for i, b := range view {
		if b == '\r' && !bytes.HasPrefix(view[i:], []byte("\r\n")) {
			b, view[i] = '\n', '\n' // a line end on GitHub, but not for goldmark
		}
		inMargin = inMargin && strings.IndexByte("> \t*+-.)"+digits, b) >= 0
		switch {
		case b == '\n':
			nesting, links, inMargin = 0, 0, true
		case inMargin && (b == '>' || strings.IndexByte("*+-.)", b) >= 0 && i+1 < len(view) && util.IsSpace(view[i+1])):
			if nesting++; nesting > maxNesting {
				view[i], simplified, inMargin = 'x', true, false
			}
		case b == '(' && i > 0 && view[i-1] == ']':
			if links++; links > maxLinksOnALine {
				view[i], simplified = 'x', true
			}
		}
	}
	return view, simplified
}
