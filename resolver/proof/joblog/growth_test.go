package joblog_test

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/property"
	"github.com/issueresolver/issue-resolver/resolver/proof/joblog"
)

func TestCostIsInProportionToTheLog(t *testing.T) {
	cut := func(log string) {
		if _, err := joblog.FailingPart(strings.NewReader(log), 8000); err != nil {
			t.Fatal(err)
		}
	}
	property.Linear(t, cut, property.Shapes(200,
		"a", "b\n", "\n", "\r", "\x1b[", "31m", "FAIL", "2027-01-01T00:00:00.0Z ", "\n##[group]Run a\n",
		"\n##[endgroup]\n", "\n##[error]", "Process completed with exit code 1", "\nPost job cleanup.\n")...)
}
