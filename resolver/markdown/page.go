package markdown

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	rendering "github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxEmphasis bounds the marks of emphasis in a text, since goldmark may compare each with all the others.
const maxEmphasis = 2000

// HTML renders untrusted text for a part of a page, under a heading of the second level. HTML in it
// shows as text, an image becomes a link, and only a web address is linked.
func HTML(source string) string {
	source = normalize(source)
	p := withEmphasis()
	if strings.Count(source, "*")+strings.Count(source, "_") > maxEmphasis {
		p = withoutEmphasis()
	}
	view, _ := viewOf(source)
	d := document{root: p.Parse(text.NewReader(view))}
	d.walk(func(n ast.Node) bool {
		if heading, ok := n.(*ast.Heading); ok {
			heading.Level = min(heading.Level+2, 6)
		}
		return true
	})
	var out strings.Builder
	_ = pageRenderer().Render(&out, []byte(source), d.root) // a builder takes every write
	return out.String()
}

var (
	withoutEmphasis = sync.OnceValue(func() parser.Parser { return newPageParser() })
	withEmphasis    = sync.OnceValue(func() parser.Parser {
		return newPageParser(util.Prioritized(parser.NewEmphasisParser(), 5))
	})
	pageRenderer = sync.OnceValue(func() rendering.Renderer {
		return rendering.NewRenderer(rendering.WithNodeRenderers(
			util.Prioritized(webLinks{}, 1),
			util.Prioritized(extension.NewTableHTMLRenderer(), 2),
			util.Prioritized(html.NewRenderer(html.WithHardWraps()), 3),
		))
	})
	webAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?i)https?://`) })
)

// newPageParser reads no link definitions, with which a short text could fill a large page.
func newPageParser(more ...util.PrioritizedValue) parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(blocksWithoutHTML()...),
		parser.WithInlineParsers(append(more,
			util.Prioritized(codeSpanParser{parser.NewCodeSpanParser()}, 1),
			util.Prioritized(linkParser{parser.NewLinkParser()}, 2),
			util.Prioritized(parser.NewAutoLinkParser(), 3),
			util.Prioritized(extension.NewLinkifyParser(), 4),
		)...),
		parser.WithParagraphTransformers(util.Prioritized(tableParser{}, 1)),
	)
}

// webLinks renders links and images alike.
type webLinks struct{}

func (webLinks) RegisterFuncs(to rendering.NodeRendererFuncRegisterer) {
	for _, kind := range []ast.NodeKind{ast.KindLink, ast.KindImage, ast.KindAutoLink} {
		to.Register(kind, renderLink)
	}
}

func renderLink(w util.BufWriter, source []byte, n ast.Node, entering bool) (_ ast.WalkStatus, err error) {
	var address, label []byte
	switch n := n.(type) {
	case *ast.Link:
		address = n.Destination
	case *ast.Image:
		address = n.Destination
	case *ast.AutoLink:
		address, label = n.URL(source), n.Label(source)
	}
	if label == nil && !n.HasChildren() {
		label = address
	}
	switch linked := webAddress().Match(address); {
	case entering && linked:
		_, err = fmt.Fprintf(w, `<a href="%s" rel="noreferrer">%s`,
			util.EscapeHTML(util.URLEscape(address, true)), util.EscapeHTML(label))
	case entering:
		_, err = w.Write(util.EscapeHTML(label))
	case linked:
		_, err = w.WriteString("</a>")
	}
	return ast.WalkContinue, err
}
