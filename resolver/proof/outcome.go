package proof

import (
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

// outcome is a run and the tests in it.
type outcome struct {
	Run
	tests results.Set
	// passedOnce holds the first try's tests, in the outcome of a second.
	passedOnce results.Set
	// console explains a failure that no test does.
	console string
	secrets output.Masker
}

func (o outcome) failures() []string {
	return append(o.tests.Named(results.Broken), o.tests.Named(results.Failed)...)
}

// with returns those of names that have the status.
func (o outcome) with(status results.Status, names []string) []string {
	var found []string
	for _, name := range names {
		if o.tests.Status(name) == status {
			found = append(found, name)
		}
	}
	return found
}

// ranNothing recognises the status that pytest and unittest give when no test matches.
func (o outcome) ranNothing() bool { return o.ExitCode == 5 && o.tests.Len() == 0 }

func (o outcome) problem(cause Cause, tests []string) *Problem {
	return &Problem{Cause: cause, Command: o.Command, Tests: tests, Output: o.explain(tests)}
}

// explain returns what the tests said, or else what the command did.
func (o outcome) explain(tests []string) string {
	var text strings.Builder
	for _, name := range tests {
		if said := strings.TrimSpace(o.tests.Output(name)); said != "" && text.Len() < outputBudget {
			text.WriteString(name + "\n" + said + "\n\n")
		}
	}
	if text.Len() == 0 {
		return o.console
	}
	return shorten(text.String(), o.secrets)
}
