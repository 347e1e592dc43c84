package results

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"golang.org/x/net/html/charset"
)

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *struct{}     `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// ReadJUnit adds a JUnit XML report, as pytest, Surefire and Gradle write them.
func (s *Set) ReadJUnit(r io.Reader) error {
	decoder := xml.NewDecoder(r)
	decoder.CharsetReader = charset.NewReaderLabel
	for {
		token, err := decoder.Token()
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "testcase" {
			var test junitCase
			err = decoder.DecodeElement(&test, &start)
			if err == nil {
				s.addJUnit(test)
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (s *Set) addJUnit(test junitCase) {
	name := strings.Trim(test.Class+"."+test.Name, ".")
	problem := cmp.Or(test.Failure, test.Error)
	switch {
	case name == "":
	case problem != nil &&
		(problem.Message == "collection failure" || test.Name == "" || test.Name == "initializationError"):
		s.add(name, Broken, problem.Text)
	case problem != nil:
		output := cmp.Or(strings.TrimSpace(problem.Text), problem.Message)
		s.add(name, failure(problem.Message+"\n"+problem.Text), output)
	case test.Skipped != nil:
		s.add(name, Skipped, "")
	default:
		s.add(name, Passed, "")
	}
}
