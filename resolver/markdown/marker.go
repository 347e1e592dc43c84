package markdown

import "strings"

// MarkerPrefix starts every marker that the bot hides in its own posts. No text
// that has passed through this package's writing functions holds it.
const MarkerPrefix = "<!-- resolver"

// HasMarker reports whether text holds the marker outside a quotation. With a
// personal token, the user's own quoting reply has the bot's authorship.
func HasMarker(text, marker string) bool {
	for line := range strings.Lines(text) {
		if strings.Contains(line, marker) && !strings.HasPrefix(line, ">") {
			return true
		}
	}
	return false
}

// withoutMarkers breaks markers where nothing can be escaped, as in code.
func withoutMarkers(text string) string {
	return strings.ReplaceAll(text, MarkerPrefix, "<!--"+zeroWidthSpace+MarkerPrefix[len("<!--"):])
}
