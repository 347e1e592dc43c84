// Package markdown keeps text honest on its way from GitHub and harmless on its
// way there. It changes the source in place, so whatever needs no change stays
// exactly as it was written.
package markdown

import (
	"cmp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// role is what a byte of the source does.
type role byte

const (
	roleSyntax role = iota // punctuation, addresses, line ends
	roleText
	roleCode
	roleHTML
)

// document is a parsed source, and the edits to be made to it.
type document struct {
	source string
	root   ast.Node
	roles  []role
	edits  []edit
	// simplified is set if part of the source was past a limit, and was read as plain words.
	simplified bool
}

type span struct{ start, end int }

type edit struct {
	span
	with string
}

func parse(p parser.Parser, source string) *document {
	view, simplified := viewOf(source)
	root := p.Parse(text.NewReader(view))
	d := &document{source: source, root: root, roles: make([]role, len(source)), simplified: simplified}
	d.walk(func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Text:
			d.mark(d.roleOfText(n), n.Segment)
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			d.mark(roleCode, segments(n.Lines())...)
		case *ast.RawHTML:
			d.mark(roleHTML, segments(n.Segments)...)
		case *ast.HTMLBlock:
			d.mark(roleHTML, segments(n.Lines())...)
			if n.HasClosure() {
				d.mark(roleHTML, n.ClosureLine)
			}
		}
		return true
	})
	return d
}

func (d *document) roleOfText(n *ast.Text) role {
	if code, ok := n.Parent().(*ast.CodeSpan); ok && len(d.runAt(code.Pos(), "`")) <= maxTicks {
		return roleCode
	}
	return roleText
}

// runAt gives the first run of one of the characters at or after a position.
func (d *document) runAt(position int, characters string) string {
	rest := d.source[min(max(position, 0), len(d.source)):]
	start := strings.IndexAny(rest, characters)
	if start < 0 {
		return ""
	}
	return rest[start : len(rest)-len(strings.TrimLeft(rest[start:], rest[start:start+1]))]
}

func segments(s *text.Segments) []text.Segment { return s.Sliced(0, s.Len()) }

func (d *document) mark(r role, all ...text.Segment) {
	for _, s := range all {
		for i := s.Start; i < s.Stop; i++ {
			d.roles[i] = r
		}
	}
}

// walk visits the nodes in order, and a node's children if visit returns true.
func (d *document) walk(visit func(ast.Node) bool) {
	_ = ast.Walk(d.root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering && !visit(n) {
			return ast.WalkSkipChildren, nil
		}
		return ast.WalkContinue, nil
	})
}

func (d *document) replace(start, end int, with string) {
	d.edits = append(d.edits, edit{span{start, end}, with})
}

// edited applies the edits. One that begins inside another only extends it.
func (d *document) edited() string {
	slices.SortStableFunc(d.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, e := range d.edits {
		if e.start >= done {
			out.WriteString(d.source[done:e.start])
			out.WriteString(e.with)
		}
		done = max(done, e.end)
	}
	return out.String() + d.source[done:]
}
