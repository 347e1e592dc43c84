package files

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	bom        = "\uFEFF"
	unreadable = "\uFFFD"
)

// visible is raw text as the model sees and writes it: with LF line ends, and
// one replacement character for each run of bytes that is not UTF-8.
func visible(raw string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(raw, "\r\n", "\n"), unreadable)
}

// isBinary also holds for UTF-16, in which a line of UTF-8 would garble all that follows.
func isBinary(raw string) bool { return strings.Contains(raw[:min(len(raw), sniffBytes)], "\x00") }

var errBinary = errors.New("the file is not UTF-8 text; use bash, with iconv if it is UTF-16")

func splitBOM(text string) (mark, rest string) {
	rest = strings.TrimPrefix(text, bom)
	return text[:len(text)-len(rest)], rest
}

func usesCRLF(text string) bool { return 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") }

var errUnreadable = errors.New("the file is not UTF-8, and this would lose the bytes that read shows as " + unreadable +
	"; use edit and leave those characters as they are, or use bash")

// errEncoding is for a character that is not ASCII. Bytes do not tell their encoding,
// and a guess could corrupt the file.
func errEncoding(r rune) error {
	return fmt.Errorf("the file is not UTF-8, so %q cannot be written in its encoding; use an escape, "+
		"or convert the file with iconv (such as -f latin1 -t utf8), change it, and convert it back", r)
}

// inStyleOf gives content the BOM and the line ends of the file that it replaces.
func inStyleOf(old, content string) (styled, note string, err error) {
	if !utf8.ValidString(old) {
		if strings.Contains(content, unreadable) {
			return "", "", errUnreadable
		}
		for _, r := range content {
			if r >= utf8.RuneSelf && !strings.ContainsRune(old, r) {
				return "", "", errEncoding(r)
			}
		}
	}
	if usesCRLF(old) && !strings.Contains(content, "\r") {
		content, note = strings.ReplaceAll(content, "\n", "\r\n"), ", keeping its CRLF line ends"
	}
	if strings.HasPrefix(old, bom) && !strings.HasPrefix(content, bom) {
		content = bom + content
	}
	return content, note, nil
}

// document is a file's lines, each with its own end and its own bytes.
type document struct {
	mark  string
	lines []string
	crlf  bool
	// legacy is the visible text of a file that is not UTF-8.
	legacy string
}

func parseDocument(raw string) *document {
	mark, rest := splitBOM(raw)
	d := &document{mark: mark, lines: splitLines(rest), crlf: usesCRLF(rest)}
	if !utf8.ValidString(rest) {
		d.legacy = visible(rest)
	}
	return d
}

func splitLines(text string) []string { return slices.Collect(strings.Lines(text)) }

func (d *document) bytes() []byte { return []byte(d.mark + strings.Join(d.lines, "")) }

func (d *document) visible() string { return visible(strings.Join(d.lines, "")) }

// replace puts visible text in place of the lines from first up to end. A line
// that comes back unchanged keeps its bytes, whatever they are.
func (d *document) replace(first, end int, text string) error {
	old := d.lines[first:end]
	places := map[string][]int{}
	for i, line := range old {
		places[visible(line)] = append(places[visible(line)], i)
	}
	lines := splitLines(text)
	reused := make([]bool, len(old))
	var fresh []*string
	for i, line := range lines {
		if at := places[line]; len(at) > 0 {
			lines[i], reused[at[0]], places[line] = old[at[0]], true, at[1:]
		} else {
			fresh = append(fresh, &lines[i])
		}
	}
	var dropped strings.Builder
	for i, line := range old {
		if !reused[i] {
			dropped.WriteString(line)
		}
	}
	if err := d.encode(fresh, dropped.String()); err != nil {
		return err
	}
	d.lines = slices.Replace(d.lines, first, end, lines...)
	return nil
}

// encode gives new lines the line ends and unreadable bytes of those they replace.
func (d *document) encode(fresh []*string, dropped string) error {
	crlf := d.crlf
	if strings.Contains(dropped, "\n") {
		crlf = usesCRLF(dropped)
	}
	for _, line := range fresh {
		if crlf {
			*line = strings.Replace(*line, "\n", "\r\n", 1)
		}
	}
	if d.legacy == "" {
		return nil
	}
	runs, wanted := unreadableRuns(dropped), 0
	for _, line := range fresh {
		for _, r := range *line {
			if r == utf8.RuneError {
				wanted++
			} else if r >= utf8.RuneSelf && !strings.ContainsRune(d.legacy, r) {
				return errEncoding(r)
			}
		}
	}
	if wanted > 0 && wanted != len(runs) {
		return errUnreadable
	}
	for _, line := range fresh {
		parts := strings.Split(*line, unreadable)
		for i := range parts[1:] {
			parts[i], runs = parts[i]+runs[0], runs[1:]
		}
		*line = strings.Join(parts, "")
	}
	return nil
}

// unreadableRuns returns the bytes behind each replacement character of visible(raw).
func unreadableRuns(raw string) []string {
	var runs []string
	start, end := 0, -1 // of the last run of invalid bytes
	for i, r := range raw {
		switch {
		case r != utf8.RuneError:
		case strings.HasPrefix(raw[i:], unreadable):
			runs = append(runs, unreadable)
		case i == end:
			end++
			runs[len(runs)-1] = raw[start:end]
		default:
			start, end = i, i+1
			runs = append(runs, raw[start:end])
		}
	}
	return runs
}
