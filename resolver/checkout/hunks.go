package checkout

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// Hunk is one part of a file's diff.
type Hunk struct {
	// With no lines on a side, its start is the line before the hunk.
	OldStart, OldLines int
	NewStart, NewLines int
	Heading            string // the enclosing function, as git guesses it
	Lines              []Line // empty if the file is not shown
}

// Line is one line of a hunk.
type Line struct {
	Kind      byte   // ' ', '+' or '-'
	Old, New  int    // line numbers; zero on the side that lacks the line
	Text      string // without its newline
	NoNewline bool   // the file ends here without one
}

// patchReader reads git's patch output file by file, in bounded memory.
type patchReader struct{ *bufio.Reader }

// eachPatch streams the patch of a change. It gives visit each file's hunks and
// their size; their lines are complete only if that is at most room().
func (r *Repository) eachPatch(ctx context.Context, change Change, contextLines int, room func() int, visit func(FileChange, []Hunk, int) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reader, writer := io.Pipe()
	defer reader.Close()
	command := r.diffTree(change.Base, change.Tree, "--patch", "--unified="+strconv.Itoa(contextLines))
	command.stdout = writer
	go func() {
		_, err := command.run(ctx)
		writer.CloseWithError(err)
	}()
	patch := patchReader{bufio.NewReaderSize(reader, 64<<10)}
	for _, file := range change.Files {
		// Git shows a change of kind as a deletion and an addition.
		sections := 1
		if file.Status == Modified && file.Mode[:2] != file.OldMode[:2] {
			sections = 2
		}
		hunks, size, err := patch.file(sections, room())
		if err == nil {
			err = visit(file, hunks, size)
		}
		if err != nil {
			return fmt.Errorf("read the diff of %s: %w", file.Path, err)
		}
	}
	return nil
}

func (p patchReader) file(sections, room int) (hunks []Hunk, size int, err error) {
	for range sections {
		if _, _, err := p.line(0); err != nil {
			return nil, 0, err
		}
		for !p.atEnd() && !p.at("diff --git ") {
			text, length, err := p.line(0)
			if err != nil {
				return nil, 0, err
			}
			if !strings.HasPrefix(text, "@@ ") {
				continue
			}
			hunk, used, err := p.hunk(text, room-size-length)
			if err != nil {
				return nil, 0, err
			}
			hunks, size = append(hunks, hunk), size+length+used
		}
	}
	return hunks, size, nil
}

func (p patchReader) hunk(header string, room int) (hunk Hunk, size int, err error) {
	if hunk, err = parseHunkHeader(header); err != nil {
		return hunk, 0, err
	}
	for before, after := 0, 0; before < hunk.OldLines || after < hunk.NewLines; {
		text, length, err := p.line(room - size)
		if err != nil || text == "" {
			return hunk, 0, errors.Join(errors.New("a hunk ends early"), err)
		}
		line := Line{Kind: text[0], Text: text[1:], NoNewline: p.at(`\`)}
		if line.Kind != '+' {
			line.Old, before = hunk.OldStart+before, before+1
		}
		if line.Kind != '-' {
			line.New, after = hunk.NewStart+after, after+1
		}
		if line.NoNewline {
			if _, _, err := p.line(0); err != nil {
				return hunk, 0, err
			}
			length += len(noNewlineNote)
		}
		if size += length + numberWidth; size <= room {
			hunk.Lines = append(hunk.Lines, line)
		}
	}
	return hunk, size, nil
}

func (p patchReader) at(prefix string) bool {
	next, _ := p.Peek(len(prefix)) // the next read meets the error again
	return string(next) == prefix
}

func (p patchReader) atEnd() bool {
	_, err := p.Peek(1)
	return errors.Is(err, io.EOF)
}

// line returns the next line and its length. It may be cut past limit and the buffer's size.
func (p patchReader) line(limit int) (text string, length int, err error) {
	var kept []byte
	for {
		part, err := p.ReadSlice('\n')
		if length += len(part); len(kept) <= max(limit, 0) {
			kept = append(kept, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return strings.TrimSuffix(string(kept), "\n"), length, err
		}
	}
}

func parseHunkHeader(text string) (hunk Hunk, err error) {
	ranges, heading, _ := strings.Cut(strings.TrimPrefix(text, "@@ -"), " @@")
	before, after, _ := strings.Cut(ranges, " +")
	number := func(text string) int {
		n, parseErr := strconv.ParseUint(text, 10, 31)
		err = errors.Join(err, parseErr)
		return int(n)
	}
	span := func(text string) (start, lines int) {
		first, count, counted := strings.Cut(text, ",")
		if !counted {
			count = "1"
		}
		return number(first), number(count)
	}
	hunk.OldStart, hunk.OldLines = span(before)
	hunk.NewStart, hunk.NewLines = span(after)
	hunk.Heading = strings.TrimSpace(heading)
	return hunk, err
}
