package joblog

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// The lines kept around a failure.
const (
	linesBefore = 6
	linesAfter  = 14
)

type line struct {
	number int
	text   []byte
}

// step keeps what may be shown of one step, should it fail.
type step struct {
	budget         int
	title          string
	script         []string
	scriptEnded    bool
	failed, exited bool

	count    int
	tail     []line // the latest lines
	tailSize int
	marked   []line // the lines around the first failures
	markSize int
	markTo   int // the number of the last line to mark
}

func newStep(budget int) *step { return &step{budget: budget} }

// addScript keeps the start of a script, and not the environment below it.
func (s *step) addScript(text []byte) {
	const scriptLines = 8
	s.scriptEnded = s.scriptEnded || slices.ContainsFunc([]string{"shell: ", "env:", "with:"}, func(start string) bool {
		return bytes.HasPrefix(text, []byte(start))
	})
	if !s.scriptEnded && len(s.script) < scriptLines && s.title != "Run "+string(text) {
		s.script = append(s.script, string(text))
	}
}

func (s *step) add(text []byte, failure bool) {
	if len(s.tail) > 0 && bytes.Equal(text, s.tail[len(s.tail)-1].text) {
		return
	}
	s.count++
	s.tail = append(s.tail, line{s.count, bytes.Clone(text)})
	s.tailSize += len(text) + 1
	for s.tailSize > s.budget && len(s.tail) > linesBefore+1 {
		s.tailSize -= len(s.tail[0].text) + 1
		s.tail = s.tail[1:]
	}
	if failure {
		s.markTo = s.count + linesAfter
	}
	if s.count > s.markTo || s.markSize > s.budget {
		return
	}
	for _, recent := range s.tail[max(0, len(s.tail)-linesBefore-1):] {
		if len(s.marked) == 0 || recent.number > s.marked[len(s.marked)-1].number {
			s.marked = append(s.marked, recent)
			s.markSize += len(recent.text) + 1
		}
	}
}

// render gives the end a third of the budget, the first failures what they need
// of the rest, and the end whatever is left.
func (s *step) render(budget int) string {
	header := ""
	if s.title != "" {
		header = strings.Join(append([]string{s.title}, s.script...), "\n")
		header = header[:min(len(header), budget/5)] + "\n"
	}
	const gapSize = len("[99999999 lines left out]\n")
	chosen, left := map[int][]byte{}, budget-len(header)
	choose := func(l line, floor int) bool {
		if _, known := chosen[l.number]; known {
			return true
		}
		text := l.text[:min(len(l.text), budget/4)]
		cost := len(text) + 1
		if chosen[l.number-1] == nil && chosen[l.number+1] == nil {
			cost += gapSize
		}
		if left-cost < floor && len(chosen) > 0 {
			return false
		}
		chosen[l.number], left = append([]byte{}, text...), left-cost
		return true
	}
	chooseTail := func(floor int) {
		for i := len(s.tail) - 1; i >= 0 && choose(s.tail[i], floor); {
			i--
		}
	}
	chooseTail(left * 2 / 3)
	for i := 0; i < len(s.marked) && choose(s.marked[i], 0); {
		i++
	}
	chooseTail(0)

	text, previous := bytes.NewBufferString(header), 0
	for _, l := range slices.Concat(s.marked, s.tail) {
		if kept := chosen[l.number]; kept != nil && l.number > previous {
			if l.number > previous+1 {
				fmt.Fprintf(text, "[%d lines left out]\n", l.number-previous-1)
			}
			text.Write(kept)
			text.WriteByte('\n')
			previous = l.number
		}
	}
	return strings.ToValidUTF8(text.String(), "")
}
