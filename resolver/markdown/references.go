package markdown

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// breakMentions spares e-mail addresses. An entity or a backslash would not do:
// GitHub looks for mentions in the rendered text.
func (d *document) breakMentions() {
	for i := range len(d.source) - 1 {
		if d.source[i] == '@' && d.roles[i] == roleText && !d.continuesWord(i) && isAlphanumeric(d.source[i+1]) {
			d.replace(i+1, i+1, zeroWidthSpace)
		}
	}
}

func (d *document) continuesWord(i int) bool {
	return i > 0 && d.roles[i-1] == roleText && isAlphanumeric(d.source[i-1])
}

func isAlphanumeric(b byte) bool {
	return b < utf8.RuneSelf && (unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)))
}

var closingPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[\s\p{Z}:*_~>\\]*` +
		`((?:\[[^\]\n]{0,200}\]\(|[\[(<*_~\\])*` +
		`(?:(?:[\w.\\-]+/[\w.\\-]+)?#|gh\\?-|https?://[^\s/]+/[^\s/]+/[^\s/]+/(?:issues|pull)/)\d+)`)
})

func (d *document) breakClosingKeywords(options Options) {
	for _, m := range closingPattern().FindAllStringSubmatchIndex(d.source, -1) {
		own := options.Closes != 0 && d.source[m[2]:m[3]] == "#"+strconv.Itoa(options.Closes)
		if !own && !d.continuesWord(m[0]) && d.roles[m[2]] != roleCode {
			word := "issue "
			if before, _ := utf8.DecodeLastRuneInString(d.source[:m[2]]); before == '\\' {
				m[2] = len(strings.TrimRight(d.source[:m[2]], `\`))
			} else if !unicode.IsSpace(before) {
				word = " " + word
			}
			d.replace(m[2], m[2], word)
		}
	}
}
