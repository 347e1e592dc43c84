package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/internal/text"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// Pages parses HTML templates that look like a run's page. Each starts with
// {{template "head" TITLE}}.
func Pages(source string) *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"diff": diffLines, "policy": PagePolicy, "imageURL": imageURL, "withLatestImages": withLatestImages,
		"printable": func(value any) string { return text.Printable(fmt.Sprint(value)) },
		"style":     func() template.CSS { return template.CSS(pageStyle) },
		"script":    func() template.JS { return template.JS(pageScript) },
	}).Parse(pageHead + source))
}

const pageHead = `{{define "head"}}<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{{policy}}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{.}} · resolver</title>
<link rel="icon" href="data:,">
<style>{{style}}</style>
<script type="module">{{script}}</script>
</head>{{end}}`

// PagePolicy returns a Content-Security-Policy that allows the pages' own style
// and script, and no other.
func PagePolicy() string {
	hash := func(source string) string {
		sum := sha256.Sum256([]byte(source))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; "+
		"img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'",
		hash(pageStyle), hash(pageScript))
}

var page = sync.OnceValue(func() *template.Template { return Pages(pageSource) })

// WriteHTML writes the run as one page. As a file it loads nothing else; at the
// server's address for the run it follows the run, and offers to cancel it.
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
