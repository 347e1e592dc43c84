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

// Plain is Harmless for a commit message, which is not Markdown, so that backticks
// protect nothing. It also disarms "[skip ci]" and trailers that speak for others.
func Plain(text string, options Options) string {
	text = normalize(text)
	for _, step := range []func(*document){
		func(d *document) { d.removeInvisible(func(int) bool { return false }) },
		func(d *document) { d.breakMentions(); d.breakClosingKeywords(options) },
	} {
		d := &document{source: text, roles: slices.Repeat([]role{roleText}, len(text))}
		step(d)
		text = d.edited()
	}
	text = skipCIPattern().ReplaceAllString(text, "($1)")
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
