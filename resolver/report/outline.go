package report

import "strings"

// Outline shortens the title of a call to its first plain words, such as "bash go test …".
// That is all that may be published while a run lasts: push protection has not seen
// the change yet, and a command may hold a credential that the bot cannot know.
func Outline(title string) string {
	const shown, plain = 3, "abcdefghijklmnopqrstuvwxyz_./-"
	words := strings.Fields(title)
	for i, word := range words {
		isAttempt := i == 0 && strings.Trim(word, "[12345]") == ""
		if i == shown || !isAttempt && strings.Trim(word, plain) != "" {
			return strings.Join(append(words[:i], "…"), " ")
		}
	}
	return title
}
