package files

import (
	"fmt"
	"slices"
	"strings"
)

// applyHunks applies each hunk at its first match after the one before it.
func (d *document) applyHunks(hunks []hunk) error {
	// With a line end on the last line too, every line is handled alike.
	unterminated := len(d.lines) > 0 && !strings.HasSuffix(d.lines[len(d.lines)-1], "\n")
	ending := "\n"
	if d.crlf {
		ending = "\r\n"
	}
	if unterminated {
		d.lines[len(d.lines)-1] += ending
	}
	from := 0
	for i, h := range hunks {
		at, err := d.locate(h, from)
		if err == nil {
			from, err = d.applyHunk(h, at)
		}
		if err != nil {
			return fmt.Errorf("hunk %d: %w", i+1, err)
		}
	}
	if last := len(d.lines) - 1; unterminated && last >= 0 {
		d.lines[last] = strings.TrimSuffix(d.lines[last], ending)
	}
	return nil
}

func (d *document) locate(h hunk, from int) (int, error) {
	afterAnchor := len(d.lines)
	for _, anchor := range h.anchors {
		i := d.seek([]string{anchor}, from)
		if i < 0 { // models often give only the start of the line
			i = slices.IndexFunc(d.lines[from:], func(line string) bool { return strings.Contains(line, anchor) })
			if i < 0 {
				return 0, fmt.Errorf("no line has %q", anchor)
			}
			i += from
		}
		from, afterAnchor = i, i+1
	}
	old := h.side('+')
	switch {
	case len(old) == 0 && h.atEnd:
		return len(d.lines), nil
	case len(old) == 0:
		return afterAnchor, nil
	case h.atEnd:
		if at := d.seek(old, max(from, len(d.lines)-len(old))); at >= 0 {
			return at, nil
		}
	}
	if at := d.seek(old, from); at >= 0 {
		return at, nil
	}
	hint := nearest(d.visible(), strings.Join(old, "\n"))
	return 0, fmt.Errorf("its lines are not in the file from line %d on.%s", from+1, hint)
}

// seek prefers an exact match to one that differs in the space around lines.
func (d *document) seek(want []string, from int) int {
	for _, normal := range []func(string) string{
		func(line string) string { return strings.TrimSuffix(line, "\n") },
		func(line string) string { return strings.TrimRight(line, " \t\n") },
		strings.TrimSpace,
	} {
		same := func(have, want string) bool { return normal(visible(have)) == normal(want) }
		for i := from; i+len(want) <= len(d.lines); i++ {
			if slices.EqualFunc(d.lines[i:i+len(want)], want, same) {
				return i
			}
		}
	}
	return -1
}

// applyHunk returns the index of the line after the hunk.
func (d *document) applyHunk(h hunk, at int) (int, error) {
	var text strings.Builder
	end := at
	for _, line := range h.lines {
		switch line[0] {
		case '+':
			text.WriteString(line[1:] + "\n")
			continue
		case ' ':
			text.WriteString(visible(d.lines[end])) // the file's own, in case the match was loose
		}
		end++
	}
	return at + len(h.side('-')), d.replace(at, end, text.String())
}
