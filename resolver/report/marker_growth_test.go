package report_test

import (
	"testing"

	"github.com/issueresolver/issue-resolver/internal/property"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

func TestReadingAMarkerCostsInProportionToTheComment(t *testing.T) {
	read := func(comment string) { report.ReadMarker(comment) }
	property.Linear(t, read, property.Shape{"<!-- resolver run=a ", "W1tb", " -->"}) // nested lists in base64
	property.Linear(t, read, property.Shapes(50, "<!-- resolver run=", "a", " ", "W1tb", " -->", "\n")...)
}
