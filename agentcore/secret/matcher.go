package secret

import (
	"iter"
	"slices"
	"strings"
)

// span is a part of a text, from start up to end.
type span struct{ start, end int }

func (s span) isWord(text string) bool {
	return (s.start == 0 || !isWordByte(text[s.start-1])) && (s.end == len(text) || !isWordByte(text[s.end]))
}

func (s span) inPlaceholder(text string) bool {
	n := len(Placeholder)
	return s.end-s.start <= n && strings.Contains(text[max(0, s.end-n):min(len(text), s.start+n)], Placeholder)
}

// merged sorts spans, and joins those that overlap.
func merged(spans []span) (joined []span) {
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.start < joined[last].end {
			joined[last].end = max(joined[last].end, s.end)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// matcher finds every form of a fixed set of values.
type matcher struct {
	written, encoded *needles
	longest          int // of the forms
}

func newMatcher(values iter.Seq[string]) *matcher {
	m := &matcher{}
	var allWritten, allEncoded []string
	for value := range values {
		value = strings.TrimSpace(value)
		if len(value) < shortestValue {
			continue
		}
		written := writtenForms(value)
		for _, line := range secretLines(value) {
			written = append(written, writtenForms(line)...)
		}
		encoded := encodedForms(value)
		for i, piece := range pieces(value) {
			written = append(written, piece)
			if i%(pieceSize/2) == 0 { // these overlap enough, and each has many forms
				encoded = append(encoded, encodedForms(piece)...)
			}
		}
		encoded = slices.DeleteFunc(encoded, func(form string) bool { return len(form) < longValue })
		allWritten = append(allWritten, written...)
		allEncoded = append(allEncoded, encoded...)
		for _, form := range slices.Concat(written, encoded) {
			m.longest = max(m.longest, len(form))
		}
	}
	m.written, m.encoded = newNeedles(allWritten), newNeedles(allEncoded)
	return m
}

func (m *matcher) find(text string) []span {
	if m == nil {
		return nil
	}
	spans := slices.DeleteFunc(m.written.find(text), func(s span) bool {
		return s.end-s.start < longValue && !s.isWord(text) || s.inPlaceholder(text)
	})
	if encoded := m.encoded.find(unwrap(text)); len(encoded) > 0 {
		spans = append(spans, rewrap(text, encoded)...)
	}
	return spans
}

// gap is the length of the white space, real or escaped, at text[i].
func gap(text string, i int) int {
	switch c := text[i]; {
	case c <= ' ':
		return 1
	case c == '\\' && i+1 < len(text) && (text[i+1] == 'n' || text[i+1] == 'r'):
		return 2
	}
	return 0
}

// unwrap drops the gaps that encoders put between groups and lines.
func unwrap(text string) string {
	out, size := []byte(text), 0
	for i := 0; i < len(text); i++ {
		out[size] = text[i]
		if c := text[i]; c == '\\' && gap(text, i) > 0 {
			i++
		} else if c > ' ' {
			size++
		}
	}
	return string(out[:size])
}

// rewrap moves spans of unwrap(text), ordered by start, to their place in text.
func rewrap(text string, spans []span) []span {
	at, seen := 0, 0
	// locate only moves forward, so a span that overlaps the last one starts at its end.
	locate := func(index int) int {
		for {
			if n := gap(text, at); n > 0 {
				at += n
			} else if seen >= index {
				return at
			} else {
				at, seen = at+1, seen+1
			}
		}
	}
	for i, s := range spans {
		spans[i] = span{locate(s.start), locate(s.end-1) + 1}
	}
	return spans
}
