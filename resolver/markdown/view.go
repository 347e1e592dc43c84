package markdown

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/util"
)

const (
	// maxMargin is the column from which no further list or quotation opens.
	maxMargin = 200
	// maxLinksOnALine bounds how often the parser searches the rest of a line.
	maxLinksOnALine = 500
	// maxBlankLines bounds a run of lines that cost one step for each open list.
	maxBlankLines = 4
)

// viewOf gives the parser a copy of the source with the same positions, in which
// punctuation past the limits is a letter.
func viewOf(source string) (view []byte, simplified bool) {
	view = []byte(source)
	for i, b := range view {
		if b == '\r' && !bytes.HasPrefix(view[i:], []byte("\r\n")) {
			view[i] = '\n' // a line end on GitHub, but not for goldmark
		}
	}
	for line := range bytes.Lines(view) {
		nested, linked := limitNesting(line), limitLinks(line)
		simplified = simplified || nested || linked
	}
	joinBlankLines(view)
	return view, simplified
}

func limitNesting(line []byte) (changed bool) {
	column := 0
	for i, b := range line {
		if strings.IndexByte("> \t*+-.)"+digits, b) < 0 {
			break
		}
		opens := b == '>' || strings.IndexByte("*+-.)", b) >= 0 && i+1 < len(line) && util.IsSpace(line[i+1])
		if opens && column >= maxMargin {
			line[i] = 'x'
			return true
		}
		column++
		if b == '\t' {
			column += 3
		}
	}
	return false
}

func limitLinks(line []byte) (changed bool) {
	links := 0
	for i := 1; i < len(line); i++ {
		if line[i] != '(' || line[i-1] != ']' {
			continue
		}
		links++
		if links > maxLinksOnALine {
			line[i] = 'x'
		}
	}
	return links > maxLinksOnALine
}

// joinBlankLines makes one line of the end of a long run of blank lines in one quotation,
// which means the same.
func joinBlankLines(view []byte) {
	start, run, quotes := 0, 0, 0
	for line := range bytes.Lines(view) {
		content := bytes.TrimRight(line, "\n")
		depth := bytes.Count(line, []byte(">"))
		switch {
		case len(bytes.Trim(content, "> \t\r")) > 0:
			run = 0
		case depth != quotes:
			run, quotes = 1, depth
		default:
			run++
		}
		if run > maxBlankLines {
			for i := start - 1; i < start+len(content); i++ {
				view[i] = ' '
			}
		}
		start += len(line)
	}
}
