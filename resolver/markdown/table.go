package markdown

import (
	"regexp"
	"sync"

	"github.com/yuin/goldmark/ast"
	table "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

var delimiterRowPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^ {0,3}\|?\s*:?-+:?\s*(?:\|\s*:?-+:?\s*)*\|?\s*$`)
})

// tableParser makes a table of the end of a paragraph. It makes only the cells that are
// written, where goldmark fills every short row to the header's width.
type tableParser struct{}

func (tableParser) Transform(paragraph *ast.Paragraph, reader text.Reader, _ parser.Context) {
	source, lines := reader.Source(), segments(paragraph.Lines())
	header, columns := findHeader(source, lines)
	if columns == 0 {
		return
	}
	grid := table.NewTable()
	grid.SetPos(paragraph.Pos())
	grid.AppendChild(grid, table.NewTableHeader(newRow(source, lines[header], columns)))
	for _, line := range lines[header+2:] {
		grid.AppendChild(grid, newRow(source, line, columns))
	}
	parent := paragraph.Parent()
	parent.InsertAfter(parent, paragraph, grid)
	if header == 0 {
		parent.RemoveChild(parent, paragraph)
		return
	}
	paragraph.Lines().SetSliced(0, header)
	paragraph.Lines().Set(header-1, lines[header-1].TrimRightSpace(source))
}

// findHeader gives the line above the first row of dashes, and no columns if the two do not fit.
func findHeader(source []byte, lines []text.Segment) (header, columns int) {
	for i := 1; i < len(lines); i++ {
		if !delimiterRowPattern().Match(lines[i].Value(source)) {
			continue
		}
		columns = len(cellsOf(source, lines[i]))
		if len(cellsOf(source, lines[i-1])) != columns {
			break
		}
		return i - 1, columns
	}
	return 0, 0
}

func newRow(source []byte, line text.Segment, columns int) *table.TableRow {
	row := table.NewTableRow(nil)
	row.SetPos(line.Start)
	cells := cellsOf(source, line)
	for _, content := range cells[:min(len(cells), columns)] {
		cell := table.NewTableCell()
		cell.SetPos(content.Start)
		cell.Lines().Append(trimmed(source, content))
		row.AppendChild(row, cell)
	}
	return row
}

// cellsOf splits a line at the pipes that no backslash escapes.
func cellsOf(source []byte, line text.Segment) []text.Segment {
	line = trimmed(source, line)
	var cells []text.Segment
	start := line.Start
	for i := line.Start; i < line.Stop; i++ {
		if source[i] != '|' || i > line.Start && source[i-1] == '\\' {
			continue
		}
		if i > line.Start {
			cells = append(cells, text.NewSegment(start, i))
		}
		start = i + 1
	}
	if start < line.Stop {
		cells = append(cells, text.NewSegment(start, line.Stop))
	}
	return cells
}

func trimmed(source []byte, s text.Segment) text.Segment {
	s = s.TrimLeftSpace(source)
	return s.TrimRightSpace(source)
}
