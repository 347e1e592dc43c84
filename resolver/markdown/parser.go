package markdown

import (
	"slices"
	"sync"

	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"
)

var (
	withHTML = sync.OnceValue(func() parser.Parser {
		return newParser(parser.DefaultBlockParsers(), parser.NewRawHTMLParser())
	})
	// withoutHTML reads text as it will be read once its HTML is escaped.
	withoutHTML = sync.OnceValue(func() parser.Parser {
		return newParser(blocksWithoutHTML(), extension.NewLinkifyParser())
	})
)

func blocksWithoutHTML() []util.PrioritizedValue {
	return slices.DeleteFunc(parser.DefaultBlockParsers(), func(v util.PrioritizedValue) bool {
		return v.Value == parser.NewHTMLBlockParser()
	})
}

// newParser builds a parser whose time and memory are in proportion to its input, which
// goldmark's own are not. Emphasis hides nothing, so it is left out.
func newParser(blocks []util.PrioritizedValue, last parser.InlineParser) parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(blocks...),
		parser.WithInlineParsers(
			util.Prioritized(codeSpanParser{parser.NewCodeSpanParser()}, 1),
			util.Prioritized(linkParser{parser.NewLinkParser()}, 2),
			util.Prioritized(parser.NewAutoLinkParser(), 3),
			util.Prioritized(last, 4),
		),
		parser.WithParagraphTransformers(
			util.Prioritized(definitionParser{}, 1),
			util.Prioritized(tableParser{}, 2),
		),
	)
}
