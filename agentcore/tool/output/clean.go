package output

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	maxWidth = 2000
	// longestWord is how far Clip backs off so as not to split a word.
	longestWord = 256
	separators  = " \t,;\"'"
)

var escapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|[ -/]*[0-~])?|\x07`)
})

// Valid returns text as valid UTF-8 without NUL, which no API or database refuses.
func Valid(text string) string {
	if !utf8.ValidString(text) { // which is several times faster than the repair
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	return strings.ReplaceAll(text, "\x00", "\uFFFD")
}

// Clean returns one line as a terminal would leave it: without escape codes,
// and without the frames of a progress bar. An overwritten failure stays.
func Clean(text string) string {
	if strings.IndexByte(text, '\x1b') >= 0 || strings.IndexByte(text, '\a') >= 0 {
		// Moving to the first column is the other way to redraw a line.
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\x1b[1G", "\r"), "\x1b[G", "\r")
		text = escapes().ReplaceAllString(text, "")
	}
	text = strings.TrimRight(text, "\r")
	if strings.IndexByte(text, '\r') < 0 {
		return text
	}
	frames := strings.Split(text, "\r")
	var kept []string
	for i, frame := range frames {
		if i == len(frames)-1 || classify(frame) >= trouble {
			kept = append(kept, frame)
		}
	}
	return strings.Join(kept, " ")
}

// Clip shortens a line to width bytes by cutting out its middle. It cuts
// between words where it can.
func Clip(text string, width int) string {
	const gap = " […] "
	if len(text) <= width {
		return text
	}
	half := max(width-len(gap), 0) / 2
	end := text[len(text)-half:]
	if i := strings.IndexAny(end, separators); i >= 0 && i <= longestWord {
		end = end[i+1:]
	}
	return Start(text, half) + gap + strings.ToValidUTF8(end, "")
}

// Start returns at most width bytes from the start of a line, cut as Clip does.
func Start(text string, width int) string {
	if len(text) <= width {
		return text
	}
	if i := strings.LastIndexAny(text[:width], separators); i >= 0 && width-i <= longestWord {
		width = i
	}
	return strings.ToValidUTF8(text[:width], "")
}
