package markdown

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const maxTitleRunes = 256

var skipCIPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\[(skip ci|ci skip|no ci|skip actions|actions skip)\]`)
})

// trailerPattern matches trailers on which GitHub acts.
var trailerPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^([ \t]*(?:skip-checks|co-authored-by|signed-off-by|on-behalf-of))[ \t]*:`)
})

func plainDocument(text string) *document {
	return &document{source: text, roles: slices.Repeat([]role{roleText}, len(text))}
}

// VisiblePlain is Visible for a title, which GitHub shows as it is written.
func VisiblePlain(text string) string {
	d := plainDocument(text)
	d.removeInvisible(func(int) bool { return false })
	return d.edited()
}

// Plain is Harmless for a commit message, which is not Markdown, so that backticks
// protect nothing. It also disarms "[skip ci]" and trailers that speak for others.
func Plain(text string, options Options) string {
	d := plainDocument(VisiblePlain(normalize(text)))
	d.breakMentions()
	d.breakClosingKeywords(options)
	text = skipCIPattern().ReplaceAllString(d.edited(), "($1)")
	return withoutMarkers(strings.TrimSpace(trailerPattern().ReplaceAllString(text, "$1")))
}

// Title is Plain on one line that fits a pull request's title.
func Title(text string, options Options) string {
	title := []rune(Plain(oneLine(text), options))
	if len(title) <= maxTitleRunes {
		return string(title)
	}
	return strings.TrimRight(string(title[:maxTitleRunes-1]), digits) + ellipsis
}
