package results

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr"`
	Status  string        `xml:"status,attr"`
	Printed string        `xml:"system-out"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// ReadJUnit adds a JUnit XML report.
func (s *Set) ReadJUnit(r io.Reader) error {
	return s.readJUnit(r, func(test junitCase) string {
		switch {
		case test.Class == test.Name:
			return test.Name
		case strings.HasPrefix(test.Class, "./"):
			return title(".", test.Class, []string{test.Name})
		}
		return strings.Trim(test.Class+"."+test.Name, ".")
	})
}

// ReadBun adds Bun's JUnit XML, whose class names lack the file and start with the innermost group.
func (s *Set) ReadBun(r io.Reader, root string) error {
	return s.readJUnit(r, func(test junitCase) string {
		titles := []string{test.Name}
		if test.Class != "" {
			titles = append(titles, strings.Split(test.Class, " > ")...)
		}
		slices.Reverse(titles)
		return title(root, test.File, titles)
	})
}

func (s *Set) readJUnit(r io.Reader, name func(junitCase) string) error {
	decoder := xml.NewDecoder(r)
	decoder.CharsetReader = charset.NewReaderLabel
	for {
		token, err := decoder.Token()
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "testcase" {
			var test junitCase
			err = decoder.DecodeElement(&test, &start)
			if err == nil {
				s.addJUnit(name(test), test)
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// unstarted are the names that runners give to a file or class that could not be loaded.
var unstarted = []string{"", "initializationError", "(unhandled error)"}

func (s *Set) addJUnit(name string, test junitCase) {
	problem := cmp.Or(test.Failure, test.Error)
	switch {
	case name == "":
	case problem != nil && (problem.Message == "collection failure" || slices.Contains(unstarted, test.Name)):
		s.add(name, Broken, problem.Text)
	case problem != nil:
		output := cmp.Or(strings.TrimSpace(problem.Text), strings.TrimSpace(problem.Message+"\n"+test.Printed))
		s.add(name, failure(problem.Message+"\n"+problem.Text), output)
	case test.Skipped != nil && test.Skipped.Message == "Unable to find executable": // CTest
		s.add(name, Broken, test.Skipped.Message)
	case test.Skipped != nil, test.Status == "notrun", test.Status == "disabled":
		s.add(name, Skipped, "")
	default:
		s.add(name, Passed, "")
	}
}
