package document_test

import (
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/internal/document"
	"github.com/issueresolver/issue-resolver/internal/property"
)

type front struct {
	A     string
	Paths document.List
	Hooks map[string]any
}

func TestCostIsInProportionToTheFrontMatter(t *testing.T) {
	for _, start := range []string{"", "hooks:\n", "paths: [\n"} {
		split := func(header string) {
			_, _ = document.Split("---\n"+start+header+"\n---\n", &front{}) // most of these are not valid
		}
		property.Linear(t, split, property.Shapes(20, "a: b\n", "  a: b\n", "  - a\n", "a: b: c\n", "a, ", "\n")...)
	}
}

func TestTheLastOfRepeatedKeysHolds(t *testing.T) {
	var got front
	body, err := document.Split("---\na: one\na: two\na: three\npaths: x\n---\nbody", &got)
	if err != nil || body != "body" || got.A != "three" || len(got.Paths) != 1 {
		t.Errorf("got %+v, %q, %v", got, body, err)
	}
}
