package files

import (
	"errors"
	"fmt"
	"strings"
)

// The lines that structure a patch in the format of OpenAI's Codex.
const (
	beginPatch = "*** Begin Patch"
	endPatch   = "*** End Patch"
	addFile    = "*** Add File:"
	deleteFile = "*** Delete File:"
	updateFile = "*** Update File:"
	moveTo     = "*** Move to:"
	endOfFile  = "*** End of File"
)

// patchGrammar is the format in Lark, for a provider that holds a model to it.
const patchGrammar = `start: "` + beginPatch + `" NL section+ "` + endPatch + `" NL?
section: "` + addFile + ` " TEXT NL added*
       | "` + deleteFile + ` " TEXT NL
       | "` + updateFile + ` " TEXT NL move? change*
move: "` + moveTo + ` " TEXT NL
added: "+" TEXT? NL
change: ("@@" | "+" | "-" | " ") TEXT? NL
      | "` + endOfFile + `" NL
TEXT: /.+/
NL: "\n"
`

// section is what a patch does to one file.
type section struct {
	header       string // addFile, deleteFile or updateFile
	path, moveTo string
	hunks        []hunk
}

type hunk struct {
	anchors []string // the text after each @@
	lines   []string // each starts with a space, + or -
	atEnd   bool
}

// side returns the hunk's lines before or after the change, by the sign that is left out.
func (h hunk) side(without byte) []string {
	var lines []string
	for _, line := range h.lines {
		if line[0] != without {
			lines = append(lines, line[1:])
		}
	}
	return lines
}

func parsePatch(text string) ([]section, error) {
	lines := strings.Split(strings.TrimSpace(visible(text)), "\n")
	if strings.TrimSpace(lines[0]) != beginPatch {
		return nil, errors.New("the patch must start with " + beginPatch)
	}
	if strings.TrimSpace(lines[len(lines)-1]) != endPatch {
		return nil, errors.New("the patch must end with " + endPatch)
	}
	var sections []section
	for i, line := range lines[1 : len(lines)-1] {
		var err error
		if next, ok := parseHeader(line); ok {
			sections = append(sections, next)
		} else if len(sections) > 0 {
			err = sections[len(sections)-1].take(line)
		} else if line != "" {
			err = fmt.Errorf("expected %q, %q or %q", addFile, updateFile, deleteFile)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d of the patch: %w", i+2, err)
		}
	}
	if len(sections) == 0 {
		return nil, errors.New("the patch names no file")
	}
	for i := range sections {
		if err := sections[i].finish(); err != nil {
			return nil, err
		}
	}
	return sections, nil
}

func parseHeader(line string) (section, bool) {
	for _, header := range []string{addFile, deleteFile, updateFile} {
		if path, ok := strings.CutPrefix(line, header); ok {
			return section{header: header, path: strings.TrimSpace(path), hunks: []hunk{{}}}, true
		}
	}
	return section{}, false
}

func (s *section) take(line string) error {
	last := &s.hunks[len(s.hunks)-1]
	switch {
	case s.header == deleteFile && line != "":
		return errors.New("a deleted file takes no lines")
	case s.header == addFile && line != "" && line[0] != '+':
		return errors.New("each line of an added file starts with +")
	case line == "":
		last.lines = append(last.lines, "") // finish decides what it is
	case line[0] == ' ', line[0] == '+', line[0] == '-':
		last.lines = append(last.lines, line)
	case strings.HasPrefix(line, moveTo) && strings.TrimSpace(line[len(moveTo):]) != "":
		s.moveTo = strings.TrimSpace(line[len(moveTo):])
	case strings.TrimSpace(line) == endOfFile:
		last.atEnd = true
	case strings.HasPrefix(line, "@@"):
		if len(last.lines) > 0 {
			s.hunks = append(s.hunks, hunk{})
			last = &s.hunks[len(s.hunks)-1]
		}
		// The numbers of a unified diff's "@@ -1,2 +1,3 @@" are no anchor.
		if anchor := strings.TrimSpace(line[2:]); anchor != "" && !strings.HasPrefix(line, "@@ -") {
			last.anchors = append(last.anchors, anchor)
		}
	default:
		return errors.New("a line of a change starts with a space, +, - or @@")
	}
	return nil
}

// finish drops the blank lines that end a hunk; one within it is a line whose sign was left off.
func (s *section) finish() error {
	var hunks []hunk
	for _, h := range s.hunks {
		for len(h.lines) > 0 && h.lines[len(h.lines)-1] == "" {
			h.lines = h.lines[:len(h.lines)-1]
		}
		for i, line := range h.lines {
			if line == "" {
				h.lines[i] = " "
			}
		}
		if len(h.lines) > 0 {
			hunks = append(hunks, h)
		}
	}
	s.hunks = hunks
	if s.path == "" {
		return fmt.Errorf("%q needs a path", s.header)
	}
	if s.header == updateFile && len(hunks) == 0 && s.moveTo == "" {
		return fmt.Errorf("the update of %s changes nothing", s.path)
	}
	return nil
}
