package markdown

import (
	"fmt"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
)

// Names sets the first names of a list as code, and counts the rest. Long ones
// lose their middle, but keep enough of it to be told apart.
func Names(names []string, shown int) string {
	const usual, longest = 120, 1000
	first := names[:min(len(names), shown)]
	distinct := func(list []string) int { return len(slices.Compact(slices.Sorted(slices.Values(list)))) }
	var spans []string
	for limit := usual; limit < longest && distinct(spans) < distinct(first); limit *= 2 {
		spans = nil
		for _, name := range first {
			spans = append(spans, Code(text.Middle(name, limit)))
		}
	}
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(spans, ", "), len(names)-shown)
	}
	return strings.Join(spans, ", ")
}
