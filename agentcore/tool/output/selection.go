package output

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// The lines around a failure hold its message or its place.
	linesBefore, linesAfter = 2, 6
	// noteSize is room for the note on the lines that are cut before a kept one.
	noteSize = len("[lines 100000000-100000000 cut]\n")
)

// selection keeps, in bounded memory, the start of a stream of lines, its end,
// and as many of the failures between them as fit.
type selection struct {
	limit      int
	extra      int // further room, for verdicts alone
	head, tail shelf
	headFull   bool

	verdicts, troubles, context shelf
	recent                      []line // cut lines that the next failure would want
	following                   int    // lines that the last failure still wants
	failures                    int    // between head and tail
}

type shelf struct {
	lines []line
	size  int
}

func (s *shelf) put(l line, limit int) bool {
	if s.size+len(l.text)+1 > limit {
		return false
	}
	s.lines, s.size = append(s.lines, l), s.size+len(l.text)+1
	return true
}

func (s *selection) add(l line) {
	if !s.headFull {
		s.headFull = !s.head.put(l, s.limit/6)
	}
	if !s.headFull {
		return
	}
	s.tail.put(l, 2*s.limit)
	for len(s.tail.lines) > 1 && s.head.size+s.tail.size > s.limit/2+1 {
		oldest := s.tail.lines[0]
		s.tail.lines, s.tail.size = s.tail.lines[1:], s.tail.size-len(oldest.text)-1
		s.consider(oldest)
	}
}

// consider takes a line from between the start and the end.
func (s *selection) consider(l line) {
	room := s.limit / 2
	switch {
	case l.kind >= trouble:
		s.failures++
		l.text = Clip(l.text, maxWidth)
		if l.kind == verdict {
			s.verdicts.put(l, room+s.extra)
		} else {
			s.troubles.put(l, room)
		}
		for _, before := range s.recent {
			s.context.put(before, room)
		}
		s.recent, s.following = s.recent[:0], linesAfter
	case s.following > 0:
		s.following--
		s.context.put(l, room)
	case len(s.recent) < linesBefore:
		s.recent = append(s.recent, l)
	default:
		s.recent = append(slices.Delete(s.recent, 0, 1), l)
	}
}

// middle picks the most important lines that fit, and counts the failures left out.
func (s *selection) middle() (lines []line, left int) {
	room, extra, left := s.limit-s.head.size-s.tail.size-noteSize, s.extra, s.failures
	ends := map[int]bool{}
	for _, l := range slices.Concat(s.verdicts.lines, s.troubles.lines, s.context.lines) {
		size := len(l.text) + 1
		if !ends[l.first-1] {
			size += noteSize
		}
		switch {
		case l.kind == verdict && size <= extra:
			extra -= size
		case size <= room:
			room -= size
		default:
			continue
		}
		ends[l.last], lines = true, append(lines, l)
		if l.kind >= trouble {
			left--
		}
	}
	slices.SortFunc(lines, func(a, b line) int { return a.first - b.first })
	return lines, left
}

func (s *selection) render() (text string, cut bool) {
	middle, left := s.middle()
	var out []string
	next := 1
	for _, l := range slices.Concat(s.head.lines, middle, s.tail.lines) {
		if l.first > next {
			out, cut = append(out, fmt.Sprintf("[lines %d-%d cut]", next, l.first-1)), true
		}
		out, next = append(out, l.text), l.last+1
	}
	if left > 0 {
		out = append(out, fmt.Sprintf("[%d cut lines mention a failure or an error]", left))
	}
	return strings.Join(out, "\n"), cut
}
