package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
)

// Prose gives a copy of text, byte for byte as long, in which only the writer's
// own words and the white space are left. Each byte of a quotation, of code, of
// HTML or of Markdown's punctuation is NUL.
func Prose(text string) string {
	d := parse(withHTML(), text)
	own := make([]bool, len(text))
	set := func(at span, value bool) {
		for i := at.start; i < at.end; i++ {
			own[i] = value
		}
	}
	d.walk(func(n ast.Node) bool {
		if words, ok := n.(*ast.Text); ok {
			set(span{words.Segment.Start, words.Segment.Stop}, true)
		}
		return n.Kind() != ast.KindBlockquote && n.Kind() != ast.KindCodeSpan && n.Kind() != ast.KindImage
	})
	for at := range d.markup() {
		set(at, false)
	}
	quoted, _ := d.enclosed("blockquote", "q", "pre", "code", "kbd", "samp", "tt", "details")
	for _, at := range quoted {
		set(at, false)
	}
	prose := []byte(text)
	for i, b := range prose {
		if !own[i] && !util.IsSpace(b) {
			prose[i] = 0
		}
	}
	return string(prose)
}

// Targets gives text in which only what can refer to something is left. Code is
// blanked, and so are the words of a link, which goes by its address.
func Targets(text string) string {
	d := parse(withHTML(), text)
	blanked := []byte(text)
	blank := func(start, end int) { copy(blanked[start:end], strings.Repeat(" ", end-start)) }
	for i, r := range d.roles {
		if r == roleCode {
			blanked[i] = ' '
		}
	}
	links := 0
	_ = ast.Walk(d.root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch words, isText := n.(*ast.Text); {
		case n.Kind() == ast.KindLink && entering:
			links++
		case n.Kind() == ast.KindLink:
			links--
		case isText && links > 0:
			blank(words.Segment.Start, words.Segment.Stop)
		}
		return ast.WalkContinue, nil
	})
	wordsBegin := -1
	for at, token := range d.markup() {
		if token.Data == "a" && token.Type == html.StartTagToken {
			wordsBegin = at.end
		} else if token.Data == "a" && wordsBegin >= 0 {
			blank(wordsBegin, at.start)
			wordsBegin = -1
		}
	}
	// An address that begins with # is a place on the same page.
	return strings.NewReplacer("](#", "]( ", `href="#`, `href=" `).Replace(string(blanked))
}

// Images lists the addresses of the images that text shows, each once.
func Images(text string) []string {
	d := parse(withHTML(), text)
	var addresses []string
	seen := map[string]bool{"": true}
	add := func(address string) {
		if !seen[address] {
			seen[address] = true
			addresses = append(addresses, address)
		}
	}
	read := map[*byte]bool{} // any number of images may share one long definition
	d.walk(func(n ast.Node) bool {
		if image, ok := n.(*ast.Image); ok && len(image.Destination) > 0 && !read[&image.Destination[0]] {
			read[&image.Destination[0]] = true
			add(string(util.URLEscape(image.Destination, true)))
		}
		return true
	})
	for _, token := range d.markup() {
		for _, attribute := range token.Attr {
			if token.Data == "img" && attribute.Key == "src" {
				add(attribute.Val)
			}
		}
	}
	return addresses
}
