package texttools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// readJSON reads the object or array that text starts with. It mends only what
// has one meaning: single quotes, Python's constants, raw line breaks and stray
// backslashes in strings, a final comma and, if mayClose, missing final brackets.
// The value is empty if that is not enough. At least one byte is consumed.
func readJSON(text string, mayClose bool) (value string, length int) {
	var out, closers []byte
	closeOne := func() {
		out = append(bytes.TrimSuffix(bytes.TrimRight(out, " \t\r\n"), []byte(",")), closers[len(closers)-1])
		closers = closers[:len(closers)-1]
	}
	for length == 0 || length < len(text) && len(closers) > 0 && text[length] != '<' && text[length] != '`' {
		c, size := text[length], 1
		switch c {
		case '{', '[':
			out, closers = append(out, c), append(closers, c+2) // in ASCII each closer is two on
		case '}', ']':
			closeOne()
		case '"', '\'':
			out, size = appendString(out, text[length:])
			if size == 0 {
				return "", len(text)
			}
		default:
			out, size = appendWord(out, text[length:])
		}
		length += size
	}
	for mayClose && len(closers) > 0 {
		closeOne()
	}
	if !json.Valid(out) {
		return "", length
	}
	return string(out), length
}

func appendWord(out []byte, text string) ([]byte, int) {
	for _, words := range [][2]string{{"True", "true"}, {"False", "false"}, {"None", "null"}} {
		if strings.HasPrefix(text, words[0]) {
			return append(out, words[1]...), len(words[0])
		}
	}
	return append(out, text[0]), 1
}

// appendString returns a size of zero if the string never ends.
func appendString(out []byte, text string) (_ []byte, size int) {
	out = append(out, '"')
	for i := 1; i < len(text); i++ {
		switch c, rest := text[i], text[i+1:]; {
		case c == text[0]:
			return append(out, '"'), i + 1
		case c == '\\' && strings.HasPrefix(rest, "'"):
			out, i = append(out, '\''), i+1
		case c == '\\' && isEscape(rest):
			out, i = append(out, c, rest[0]), i+1
		case c == '\\' || c == '"':
			out = append(out, '\\', c)
		case c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, c)
		}
	}
	return out, 0
}

func isEscape(after string) bool {
	if strings.HasPrefix(after, "u") {
		return len(after) > 4 && strings.Trim(after[1:5], "0123456789abcdefABCDEF") == ""
	}
	return after != "" && strings.ContainsRune(`"\/bfnrt`, rune(after[0]))
}
