package markdown

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	table "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
)

// Visible removes what a reader of the rendered text never saw: HTML comments,
// invisible characters, the attributes of tags but for their address, alternative
// texts and titles, unused link definitions and footnotes, surplus table cells,
// and the words after a code block's language. Code stays as it is, but for
// invisible characters that can spell text.
func Visible(text string) string {
	d := parse(withHTML(), text)
	for at, token := range d.markup() {
		if token.Type == html.CommentToken {
			d.replace(at.start, at.end, "")
		} else if bare, changed := withoutAttributes(token, text[at.start:at.end]); changed {
			d.replace(at.start, at.end, bare)
		}
	}
	d.removeUnrendered()
	d.removeInvisible(func(int) bool { return false })
	d.entities(func(at span, decoded string) {
		if strings.ContainsFunc(decoded, isInvisible) {
			d.replace(at.start, at.end, "")
		}
	})
	return d.edited()
}

func withoutAttributes(token html.Token, source string) (bare string, changed bool) {
	address := map[string]string{"a": "href", "img": "src"}[token.Data]
	token.Attr = slices.DeleteFunc(token.Attr, func(a html.Attribute) bool {
		return a.Key != address || strings.ContainsFunc(a.Val, func(r rune) bool { return r <= ' ' || isInvisible(r) })
	})
	// Without a space there is no attribute, and List<String> keeps its letter case.
	return token.String(), strings.ContainsAny(strings.TrimRight(source[2:], "/> "), " \t\r\n/")
}

func (d *document) removeUnrendered() {
	used := map[string]bool{}
	var definitions []*ast.LinkReferenceDefinition
	use := func(n ast.Node, reference *ast.ReferenceLink) {
		if reference != nil {
			used[util.ToLinkReference(reference.Value)] = true
		} else {
			d.removeTitle(n)
		}
	}
	d.walk(func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Link:
			use(n, n.Reference)
		case *ast.Image:
			use(n, n.Reference)
			if hidesText(n) {
				d.removeText(n)
			}
		case *table.TableRow:
			d.removeSurplusCells(n)
		case *ast.LinkReferenceDefinition:
			definitions = append(definitions, n)
		case *ast.FencedCodeBlock:
			if n.Info != nil {
				if space := strings.IndexAny(d.source[n.Info.Segment.Start:n.Info.Segment.Stop], " \t"); space >= 0 {
					d.replace(n.Info.Segment.Start+space, n.Info.Segment.Stop, "")
				}
			}
		}
		return true
	})
	for _, definition := range definitions {
		if label := util.ToLinkReference(definition.Label); used[label] {
			used[label] = false // only the first definition of a label counts
			d.removeTitle(definition)
		} else {
			d.removeBlock(definition)
		}
	}
	d.removeUnusedFootnotes()
}

func (d *document) removeBlock(n ast.Node) {
	lines := n.Lines()
	d.replace(lines.At(0).Start, lines.At(lines.Len()-1).Stop, "")
}

// removeSurplusCells removes the cells beyond a table's last column.
func (d *document) removeSurplusCells(row *table.TableRow) {
	if row.LastChild() == nil || row.LastChild().Lines().Len() == 0 {
		return
	}
	end := row.LastChild().Lines().At(0).Stop
	rest := d.source[end:]
	if lineEnd := strings.IndexAny(rest, "\r\n"); lineEnd >= 0 {
		rest = rest[:lineEnd]
	}
	if pipe := strings.IndexByte(rest, '|'); pipe >= 0 {
		d.replace(end+pipe+1, end+len(rest), "")
	}
}

// hidesText reports whether a node is an image whose words serve no reference.
func hidesText(n ast.Node) bool {
	image, ok := n.(*ast.Image)
	return ok && (image.Reference == nil || image.Reference.Type == ast.ReferenceLinkFull)
}

// removeText leaves the images inside to their own turn.
func (d *document) removeText(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if words, ok := n.(*ast.Text); ok {
			d.replace(words.Segment.Start, words.Segment.Stop, "")
		}
		if !hidesText(n) {
			d.removeText(n)
		}
	}
}

func (d *document) removeTitle(link ast.Node) {
	value, _ := link.AttributeString(titleLines)
	lines, _ := value.([]text.Segment)
	for _, line := range lines {
		words := strings.TrimRight(d.source[line.Start:line.Stop], "\r\n")
		d.replace(line.Start, line.Start+len(words), "")
	}
}

var footnotePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[\^([^\]\s]+)\](:?)`) })

func (d *document) removeUnusedFootnotes() {
	if !strings.Contains(d.source, "[^") {
		return
	}
	used, defined := map[string]bool{}, map[int]string{}
	for _, m := range footnotePattern().FindAllStringSubmatchIndex(d.source, -1) {
		if label := strings.ToLower(d.source[m[2]:m[3]]); m[5] > m[4] {
			defined[m[0]] = label
		} else if d.roles[m[0]] == roleText {
			used[label] = true
		}
	}
	d.walk(func(n ast.Node) bool {
		if n.Kind() != ast.KindParagraph && n.Kind() != ast.KindTextBlock {
			return true
		}
		hidden := false
		for _, line := range segments(n.Lines()) {
			if label, ok := defined[line.Start]; ok {
				hidden = !used[label]
			}
			if hidden {
				d.replace(line.Start, line.Stop, "")
			}
		}
		return false
	})
}
