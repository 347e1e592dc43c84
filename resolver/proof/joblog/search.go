package joblog

import (
	"bytes"
	"fmt"
	"io"

	"github.com/issueresolver/issue-resolver/internal/text"
)

// linesAfterMatch follow each match, since a failure's details come after its name.
const linesAfterMatch = 5

// Search returns the numbered lines of a job's log that hold some words, in any
// letter case, each with the next few. It stops once it has budget bytes.
func Search(log io.Reader, words string, budget int) (string, error) {
	wanted := bytes.ToLower([]byte(words))
	var found, cleaned []byte
	number, shownUntil := 0, 0
	for line, err := range text.Lines(log, maxRawLine) {
		if err != nil {
			return "", fmt.Errorf("read the job log: %w", err)
		}
		number++
		cleaned = clean(cleaned[:0], line)
		if bytes.Contains(bytes.ToLower(cleaned), wanted) {
			shownUntil = number + linesAfterMatch
		}
		if number <= shownUntil {
			found = fmt.Appendf(found, "%d\t%s\n", number, cleaned)
		}
		if len(found) >= budget {
			return string(found) + "[The rest of the log was not searched.]", nil
		}
	}
	return string(found), nil
}
