package markdown

import (
	"bytes"
	"sort"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

const (
	// maxTicks is the longest run of backticks that opens a code span on GitHub.
	maxTicks = 80
	// maxLabel is more than a link's label can take in the source, with the margins of its lines.
	maxLabel = 2000
)

// codeSpanParser asks goldmark only for spans that close. For any other, goldmark
// copies the rest of the block before it gives up.
type codeSpanParser struct{ parser.InlineParser }

// lastRuns holds where the last run of backticks of each length starts in the current block.
var lastRuns = parser.NewContextKey()

func (p codeSpanParser) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	last := pc.ComputeIfAbsent(lastRuns, func() any { return findLastRuns(block, reader.Source()) }).(map[int]int)
	line, at := reader.PeekLine()
	ticks := leadingTicks(line)
	if last[ticks] > at.Start {
		return p.InlineParser.Parse(block, reader, pc)
	}
	reader.Advance(ticks)
	return ast.NewTextSegment(at.WithStop(at.Start + ticks))
}

func (codeSpanParser) CloseBlock(_ ast.Node, _ text.Reader, pc parser.Context) { pc.Set(lastRuns, nil) }

func findLastRuns(block ast.Node, source []byte) map[int]int {
	last := map[int]int{}
	for _, line := range segments(block.Lines()) {
		for i := line.Start; i < line.Stop; i++ {
			if ticks := leadingTicks(source[i:line.Stop]); ticks > 0 {
				last[ticks] = i
				i += ticks
			}
		}
	}
	return last
}

func leadingTicks(line []byte) int { return len(line) - len(bytes.TrimLeft(line, "`")) }

// titleLines is the attribute of a link or a definition that says where its title stands.
const titleLines = "title-lines"

// linkParser is goldmark's, with a reader that finds a label at once. It records titleLines.
type linkParser struct{ parser.InlineParser }

func (p linkParser) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	labels := &labelReader{Reader: reader, lines: block.Lines()}
	node := p.InlineParser.Parse(block, labels, pc)
	if node != nil && len(labels.read) > 0 {
		node.SetAttributeString(titleLines, labels.read) // without a reference, nothing else is read
	}
	return node
}

func (p linkParser) CloseBlock(block ast.Node, reader text.Reader, pc parser.Context) {
	p.InlineParser.(parser.CloseBlocker).CloseBlock(block, reader, pc)
}

type labelReader struct {
	text.Reader
	lines *text.Segments
	read  []text.Segment
}

// Value leaves out the margins of a part that may be a label. goldmark's own goes
// through all the block's lines, and copies a part of any length.
func (r *labelReader) Value(part text.Segment) []byte {
	r.read = append(r.read, part)
	if part.Len() > maxLabel {
		return r.Source()[part.Start:part.Stop]
	}
	var value []byte
	first := sort.Search(r.lines.Len(), func(i int) bool { return r.lines.At(i).Stop > part.Start })
	for i := first; i < r.lines.Len() && r.lines.At(i).Start < part.Stop; i++ {
		line := r.lines.At(i)
		value = append(value, r.Source()[max(line.Start, part.Start):min(line.Stop, part.Stop)]...)
	}
	return value
}
