package markdown

import (
	"strings"
	"unicode"
)

// Code gives a code span that shows text on one line, whatever it holds. Empty
// text gives nothing.
func Code(text string) string {
	text = withoutMarkers(strings.ReplaceAll(normalize(text), "\n", " "))
	if text == "" {
		return ""
	}
	text = breakRuns(text, maxTicks-1)
	fence := strings.Repeat("`", longestRun(text)+1)
	edges := text[:1] + text[len(text)-1:]
	if strings.Contains(edges, "`") || edges == "  " && strings.Trim(text, " ") != "" {
		text = " " + text + " " // Markdown takes one pair of spaces off
	}
	return fence + text + fence
}

// Block gives a fenced code block that text cannot close, without a final line
// end. It must start a line, outside any list, quotation or table.
func Block(language, text string) string {
	const maxFence = 255 // GitHub's parser counts no further
	language = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("+#-_.", r) {
			return r
		}
		return -1
	}, language)
	text = breakRuns(withoutMarkers(normalize(text)), maxFence-1)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	fence := strings.Repeat("`", max(3, longestRun(text)+1))
	return fence + language + "\n" + text + fence
}

func longestRun(text string) (longest int) {
	run := 0
	for i := range len(text) {
		run++
		if text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

// breakRuns leaves no run of backticks longer than limit.
func breakRuns(text string, limit int) string {
	if longestRun(text) <= limit {
		return text
	}
	run := strings.Repeat("`", limit)
	return strings.ReplaceAll(text, run, run+zeroWidthSpace)
}
