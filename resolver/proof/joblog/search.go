package joblog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// linesAfterMatch follow each match, since a failure's details come after its name.
const linesAfterMatch = 5

// Search returns the numbered lines of a job's log that hold some words, in any
// letter case, each with the next few. It stops once it has budget bytes.
func Search(log io.Reader, words string, budget int) (string, error) {
	wanted := bytes.ToLower([]byte(words))
	reader := bufio.NewReaderSize(log, 64<<10)
	var found, cleaned []byte
	number, shownUntil := 0, 0
	for continued := false; len(found) < budget; {
		line, more, err := reader.ReadLine()
		if errors.Is(err, io.EOF) {
			return string(found), nil
		} else if err != nil {
			return "", fmt.Errorf("read the job log: %w", err)
		}
		if !continued {
			number++
			cleaned = clean(cleaned[:0], line)
			if bytes.Contains(bytes.ToLower(cleaned), wanted) {
				shownUntil = number + linesAfterMatch
			}
			if number <= shownUntil {
				found = fmt.Appendf(found, "%d\t%s\n", number, cleaned)
			}
		}
		continued = more
	}
	return string(found) + "[The rest of the log was not searched.]", nil
}
