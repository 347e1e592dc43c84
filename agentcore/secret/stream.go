package secret

import (
	"bytes"
	"io"
	"strings"
)

const streamChunk = 256 << 10

// Masked is Mask for a stream, to be used before text is cut: a short end of a secret
// can no longer be recognised. Lines keep their numbers.
func (r *Registry) Masked(source io.Reader) io.Reader {
	m := r.current()
	if m == nil {
		return source
	}
	return &maskedReader{matcher: m, source: source}
}

type maskedReader struct {
	matcher        *matcher
	source         io.Reader
	pending, ready bytes.Buffer
	err            error
}

func (m *maskedReader) Read(p []byte) (int, error) {
	for m.ready.Len() == 0 {
		if m.err != nil {
			return 0, m.err
		}
		m.advance()
	}
	return m.ready.Read(p)
}

// advance masks another chunk, and holds back an end in which a secret may have begun.
func (m *maskedReader) advance() {
	held := 4 * m.matcher.longest // an encoded form may have gaps
	if known, ok := m.source.(interface{ Len() int }); ok {
		m.pending.Grow(min(known.Len(), streamChunk+held) + bytes.MinRead)
	}
	_, m.err = io.CopyN(&m.pending, m.source, int64(streamChunk+held))
	text := m.pending.String()
	end := len(text)
	if m.err == nil {
		end -= held
	}
	done := 0
	for _, s := range merged(m.matcher.find(text)) {
		if s.start >= end {
			break
		}
		lineEnds := strings.Repeat("\n", strings.Count(text[s.start:s.end], "\n"))
		m.ready.WriteString(text[done:s.start] + Placeholder + lineEnds)
		done, end = s.end, max(end, s.end)
	}
	m.ready.WriteString(text[done:end])
	m.pending.Next(end)
}
