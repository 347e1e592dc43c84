package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
)

// Layout is what a site adds to the template "run", which shows a Page. The zero Layout gives a file that
// loads nothing and runs no script.
type Layout struct {
	// Templates may define more pages, which begin with {{template "head" TITLE}}, and
	// may replace the blocks of page.html.
	Templates     string
	Style, Script string
}

// Parse returns all the templates.
func (l Layout) Parse() *template.Template {
	policy := l.Policy()
	pages := template.Must(template.New("pages").Funcs(template.FuncMap{
		"policy":    func() string { return policy },
		"style":     func() template.CSS { return template.CSS(pageStyle + l.Style) },
		"script":    func() template.JS { return template.JS(l.Script) },
		"printable": func(value any) string { return text.Printable(fmt.Sprint(value)) },
		"markdown":  func(source string) template.HTML { return template.HTML(markdown.HTML(text.Printable(source))) },
		"imageURL":  imageURL, "count": count, "sentence": sentence, "bullets": bullets,
	}).Parse(pageSource))
	return template.Must(pages.Parse(l.Templates))
}

// Policy returns a Content-Security-Policy that allows the pages' own style and script, and no other.
func (l Layout) Policy() string {
	hash := func(source string) string {
		sum := sha256.Sum256([]byte(source))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	rules := []string{
		"default-src 'none'", "style-src " + hash(pageStyle+l.Style), "img-src data:",
		"form-action 'self'", "base-uri 'none'",
	}
	if l.Script != "" {
		rules = append(rules, "script-src "+hash(l.Script), "connect-src 'self'")
	}
	return strings.Join(rules, "; ")
}
