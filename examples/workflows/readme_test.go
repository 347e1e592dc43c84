package workflows_test

import (
	"errors"
	"os"
	"strings"
	"testing"
)

func TestTheREADMEShowsTheShortWorkflow(t *testing.T) {
	readme, first := os.ReadFile("../../README.md")
	short, second := os.ReadFile("short.yml")
	if err := errors.Join(first, second); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(readme), "```yaml\n"+string(short)+"```") {
		t.Error("README.md must hold examples/workflows/short.yml, which is the tested one, as a yaml block")
	}
}
