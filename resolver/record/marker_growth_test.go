package record_test

import (
	"testing"

	"github.com/issueresolver/issue-resolver/internal/property"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

func TestReadingAMarkerCostsInProportionToTheComment(t *testing.T) {
	read := func(comment string) { record.ReadMarker(comment) }
	property.Linear(t, read, property.Shape{"<!-- resolver run=a ", "W1tb", " -->"}) // nested lists in base64
	property.Linear(t, read, property.Shapes(50, "<!-- resolver run=", "a", " ", "W1tb", " -->", "\n")...)
}
