package secret

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	// pieceSize is the shortest part of a value that is hidden like the whole.
	pieceSize = 12
	// pemPieceSize is longer than the fixed bytes that all keys of one type share.
	pemPieceSize = 56
	// leastRandom is how many bytes of a piece must be random, and how many must differ.
	leastRandom = 5
)

var (
	wordPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z0-9]+`) })
	// plainPattern matches a word as people make them up: "localhost", "api03", "useSSL", "AccountKey".
	plainPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[a-z]*|[A-Z]*)(?:[A-Z][a-z]+){0,3}[A-Z]*(?:[0-9]+[a-z]*[0-9]*)?$`)
	})
	// longRunPattern matches more characters of one kind than such a word has in a row.
	longRunPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[a-z]{20}|[A-Z]{20}|[0-9]{20}`)
	})
)

// pieces are the parts of value, overlapping and in order, that nobody could write
// without knowing it. A key's prefix, a host's name and a common word are not among them.
func pieces(value string) []string {
	size, breaks := pieceSize, ""
	if strings.Contains(value, "-----BEGIN ") {
		size, breaks = pemPieceSize, "-\r\n\\" // a piece lies within one line of base64
	}
	random := randomBytes(value)
	var found []string
	for end := size; end <= len(value); end++ {
		piece := value[end-size : end]
		if strings.ContainsAny(piece, breaks) || count(random[end-size:end]) < leastRandom {
			continue
		}
		distinct := slices.Compact(slices.Sorted(slices.Values([]byte(piece))))
		if len(distinct) >= leastRandom {
			found = append(found, piece)
		}
	}
	return found
}

func count(flags []bool) (set int) {
	for _, flag := range flags {
		if flag {
			set++
		}
	}
	return set
}

// randomBytes tells for each byte of text whether it belongs to a word that was drawn by chance.
// Where a word is text in base64, such as a JWT's header, that text decides.
func randomBytes(text string) []bool {
	random := make([]bool, len(text))
	for _, at := range wordPattern().FindAllStringIndex(text, -1) {
		word := text[at[0]:at[1]]
		if plainPattern().MatchString(word) && !longRunPattern().MatchString(word) {
			continue
		}
		decoded := randomBytes(decodedText(word))
		for i := range len(word) {
			inDecoded := i * 3 / 4
			random[at[0]+i] = inDecoded >= len(decoded) || decoded[inDecoded]
		}
	}
	return random
}

// decodedText is the ASCII text with which word begins as base64, if it is too long for an accident.
func decodedText(word string) string {
	data, _ := base64.RawStdEncoding.DecodeString(word) // what comes before a stray last character counts
	if end := slices.IndexFunc(data, func(b byte) bool { return b >= utf8.RuneSelf }); end >= 0 {
		data = data[:end]
	}
	if len(data) < pieceSize {
		return ""
	}
	return string(data)
}
