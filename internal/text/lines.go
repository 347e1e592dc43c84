package text

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
)

// Lines yields each line of a stream without its ending, cut to limit bytes. A line
// is valid until the next is read. A failure to read comes last, without a line.
func Lines(from io.Reader, limit int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		reader := bufio.NewReaderSize(from, limit)
		for continued := false; ; {
			line, more, err := reader.ReadLine()
			if err != nil && !errors.Is(err, io.EOF) {
				yield(nil, err)
			}
			if err != nil || !continued && !yield(line, nil) {
				return
			}
			continued = more
		}
	}
}

// LastLine returns the last line of s that is not blank.
func LastLine(s string) string {
	s = strings.TrimSpace(s)
	return s[strings.LastIndex(s, "\n")+1:]
}

// Paragraphs puts a blank line between the parts that are not empty.
func Paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), "\n\n")
}

// Abridge keeps the first items of a list, and counts the rest in one more.
func Abridge(items []string, limit int) []string {
	if len(items) <= limit {
		return items
	}
	return append(items[:limit:limit], fmt.Sprintf("and %d more", len(items)-limit))
}
