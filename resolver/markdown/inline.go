package markdown

import "strings"

// Inline is Harmless for text within a line. It becomes one line.
func Inline(text string) string {
	const lead = "x" // so that nothing is read as the start of a block
	text = oneLine(text)
	safe, ok := settle(lead+" "+text, Options{})
	if !ok {
		return Code(text)
	}
	safe = strings.TrimSpace(strings.TrimPrefix(safe, lead))
	if strings.HasPrefix(safe, "~~~") || strings.HasPrefix(safe, "```") {
		safe = zeroWidthSpace + safe // at the start of a line, it would open a block
	}
	if strings.HasSuffix(safe, `\`) || strings.HasSuffix(safe, "!") || strings.HasSuffix(safe, "<") {
		safe += " " // must not join with what follows
	}
	return safe
}

// Cell is Inline for a table. Give it a cell's whole Markdown, such as that of Code.
func Cell(text string) string { return strings.ReplaceAll(Inline(text), "|", `\|`) }
