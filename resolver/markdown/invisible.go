package markdown

import (
	"html"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

var entityPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`&(?:#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,8}|[A-Za-z][A-Za-z0-9]{1,31});`)
})

func isInvisible(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// spellsText is true of the tag characters and supplementary selectors, each of
// which can stand for a letter or a byte.
func spellsText(r rune) bool { return r >= 0xE0000 && r <= 0xE0FFF }

// shapes reports whether r changes how the character before it looks, as in emoji
// sequences and in Persian and Indic scripts.
func shapes(before, r rune) bool {
	const nonJoiner, joiner, asText, asEmoji = 0x200C, 0x200D, 0xFE0E, 0xFE0F
	if before == asEmoji {
		return r == joiner
	}
	return before >= utf8.RuneSelf && !isInvisible(before) && !unicode.IsSpace(before) &&
		(r == nonJoiner || r == joiner || r == asText || r == asEmoji)
}

// removeInvisible spares code, where such a character may be the very bug that is
// reported, unless the character can spell text.
func (d *document) removeInvisible(spare func(position int) bool) {
	var before rune
	for i, r := range d.source {
		if spellsText(r) || isInvisible(r) && d.roles[i] != roleCode && !shapes(before, r) && !spare(i) {
			d.replace(i, i+utf8.RuneLen(r), "")
			r = 0
		}
		before = r
	}
}

// entities calls found with each character reference outside code.
func (d *document) entities(found func(at span, decoded string)) {
	if !strings.Contains(d.source, "&") {
		return
	}
	for _, m := range entityPattern().FindAllStringIndex(d.source, -1) {
		if entity := d.source[m[0]:m[1]]; d.roles[m[0]] != roleCode {
			if decoded := html.UnescapeString(entity); decoded != entity {
				found(span{m[0], m[1]}, decoded)
			}
		}
	}
}
