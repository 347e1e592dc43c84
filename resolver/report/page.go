package report

import (
	_ "embed" // for the page's template
	"html/template"
	"io"
	"strings"
	"sync"
)

//go:embed page.html
var pageSource string

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{"diff": diffLines}).Parse(pageSource))
})

// WriteHTML writes the run as one page that loads nothing else.
func (r *Run) WriteHTML(w io.Writer) error { return page().Execute(w, r) }

type diffLine struct{ Class, Text string }

func diffLines(patch string) []diffLine {
	var lines []diffLine
	for line := range strings.Lines(patch) {
		class := map[byte]string{'+': "added", '-': "removed", '@': "hunk", 'd': "file"}[line[0]]
		lines = append(lines, diffLine{class, line})
	}
	return lines
}
