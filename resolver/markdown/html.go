package markdown

import (
	"bytes"
	"iter"
	"slices"

	"golang.org/x/net/html"
)

// markup yields the comments and tags of the raw HTML as a browser finds them: an
// unclosed one runs on through the Markdown that follows, and counts as a comment.
func (d *document) markup() iter.Seq2[span, html.Token] {
	return func(yield func(span, html.Token) bool) {
		if !slices.Contains(d.roles, roleHTML) {
			return
		}
		view := bytes.Repeat([]byte{' '}, len(d.source))
		for i, r := range d.roles {
			if r == roleHTML {
				view[i] = d.source[i]
			}
		}
		tokenizer := html.NewTokenizer(bytes.NewReader(view))
		for start := 0; start < len(view); {
			kind := tokenizer.Next()
			tokenizer.NextIsNotRawText() // GitHub escapes <script>, <textarea> and their like
			at := span{start, start + len(tokenizer.Raw())}
			token := tokenizer.Token()
			if kind == html.ErrorToken {
				at.end = len(view)
			}
			if kind == html.ErrorToken || kind == html.DoctypeToken {
				token.Type = html.CommentToken
			}
			if kind != html.TextToken && !yield(at, token) {
				return
			}
			start = at.end
		}
	}
}

// enclosed gives the outermost elements with one of the names, and whether the
// last of them is left open to the end, and how deep.
func (d *document) enclosed(names ...string) (elements []span, open int) {
	for at, token := range d.markup() {
		switch {
		case !slices.Contains(names, token.Data):
		case token.Type == html.StartTagToken:
			open++
			if open == 1 {
				elements = append(elements, span{at.start, len(d.source)})
			}
		case token.Type == html.EndTagToken && open > 0:
			open--
			if open == 0 {
				elements[len(elements)-1].end = at.end
			}
		}
	}
	return elements, open
}
