package results

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
)

// ReadJest adds the JSON report of Jest or Vitest. Files are named from root.
func (s *Set) ReadJest(r io.Reader, root string) error {
	var report struct {
		TestResults []struct {
			Name, Status, Message string
			AssertionResults      []struct {
				AncestorTitles  []any
				Title           any
				FailureMessages []string
				Status          string
			}
		}
	}
	if err := json.NewDecoder(r).Decode(&report); err != nil {
		return err
	}
	for _, file := range report.TestResults {
		explained := false
		for _, test := range file.AssertionResults {
			name := title(root, file.Name, asText(append(test.AncestorTitles, test.Title)))
			s.addWord(name, test.Status, strings.Join(test.FailureMessages, "\n"))
			explained = explained || test.Status == "failed"
		}
		if file.Status == "failed" && !explained {
			s.add(title(root, file.Name, nil), Broken, file.Message)
		}
	}
	return nil
}

// ReadRecords adds the lines that the hooks for unittest, Mocha and Node's own
// runner write: {"file", "titles", "status", "output"}. Files are named from root.
func (s *Set) ReadRecords(r io.Reader, root string) error {
	return eachLine(r, func(line string) {
		var record struct {
			File, Status, Output string
			Titles               []any
		}
		if json.Unmarshal([]byte(line), &record) == nil && record.Status != "" {
			s.addWord(title(root, record.File, asText(record.Titles)), record.Status, record.Output)
		}
	})
}

func (s *Set) addWord(name, status, output string) {
	switch status {
	case "passed":
		s.add(name, Passed, "")
	case "failed":
		s.add(name, failure(output), output)
	case "broken":
		s.add(name, Broken, output)
	default:
		s.add(name, Skipped, "")
	}
}

// asText is for titles, which JavaScript lets be numbers too.
func asText(titles []any) []string {
	var texts []string
	for _, value := range titles {
		if value != "" { // Vitest 0 gives the file a suite without a name
			texts = append(texts, fmt.Sprint(value))
		}
	}
	return texts
}

func title(root, file string, titles []string) string {
	if file != "" {
		titles = append([]string{text.Middle(strings.TrimPrefix(file, root+"/"), maxPrefix)}, titles...)
	}
	return strings.Join(titles, " > ")
}
