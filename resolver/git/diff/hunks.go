package diff

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/issueresolver/issue-resolver/resolver/git"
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
	New       int    // its number in the new version; zero if it was removed
	Text      string // without its newline
	NoNewline bool   // the file ends here without one
}

// eachPatch gives visit each file's hunks, and their size as [Diff.Text] prints
// them. Only one file's hunks are in memory at a time.
func eachPatch(
	ctx context.Context, r *git.Repository, change git.Change, contextLines int,
	visit func(git.FileChange, []Hunk, int) error,
) error {
	output, err := os.CreateTemp(r.Dir(), "patch-")
	if err != nil {
		return err
	}
	defer os.Remove(output.Name())
	defer output.Close()
	if err := r.WritePatch(ctx, output, change, contextLines); err != nil {
		return err
	}
	patch := bufio.NewReader(io.NewSectionReader(output, 0, math.MaxInt64))
	for _, file := range change.Files {
		hunks, size, err := readHunks(patch, file)
		if err == nil {
			err = visit(file, hunks, size)
		}
		if err != nil {
			return fmt.Errorf("read the diff of %s: %w", file.Path, err)
		}
	}
	return nil
}

func readHunks(patch *bufio.Reader, file git.FileChange) (hunks []Hunk, size int, err error) {
	section, err := nextSection(patch)
	// Git shows a change of kind as a deletion and an addition.
	if err == nil && file.Status == git.Modified && file.Mode[:2] != file.OldMode[:2] {
		var addition []byte
		addition, err = nextSection(patch)
		section = append(section, addition...)
	}
	if err != nil {
		return nil, 0, err
	}
	parts, _, err := gitdiff.Parse(bytes.NewReader(section))
	for _, part := range parts {
		if part.IsBinary && !file.Binary {
			return nil, math.MaxInt, err
		}
		for _, fragment := range part.TextFragments {
			hunk := newHunk(fragment)
			hunks, size = append(hunks, hunk), size+hunk.size()
		}
	}
	return hunks, size, err
}

// nextSection reads a patch up to the next file's header.
func nextSection(patch *bufio.Reader) (section []byte, err error) {
	const header = "diff --git "
	for {
		line, err := patch.ReadBytes('\n')
		if err != nil {
			return nil, err
		}
		section = append(section, line...)
		if next, err := patch.Peek(len(header)); string(next) == header || len(next) == 0 && errors.Is(err, io.EOF) {
			return section, nil
		}
	}
}

func newHunk(fragment *gitdiff.TextFragment) Hunk {
	hunk := Hunk{
		OldStart: int(fragment.OldPosition), OldLines: int(fragment.OldLines),
		NewStart: int(fragment.NewPosition), NewLines: int(fragment.NewLines),
		Heading: fragment.Comment,
	}
	number := hunk.NewStart
	for _, parsed := range fragment.Lines {
		text := strings.TrimSuffix(parsed.Line, "\n")
		line := Line{Kind: parsed.Op.String()[0], Text: text, NoNewline: parsed.NoEOL()}
		if parsed.New() {
			line.New = number
			number++
		}
		hunk.Lines = append(hunk.Lines, line)
	}
	return hunk
}

func (h Hunk) size() int {
	size := len("@@ \n") + len(h.Heading)
	for _, line := range h.Lines {
		size += numberWidth + len("+\n") + len(line.Text)
		if line.NoNewline {
			size += len(noNewlineNote)
		}
	}
	return size
}
