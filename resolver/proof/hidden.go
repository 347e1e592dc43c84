package proof

import (
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

// hiddenFailure looks for tests that failed earlier and do not run later. It
// flags them too, unless the files have already shown as much.
func (p *prover) hiddenFailure(earlier, later outcome) *Problem {
	var hidden []string
	for _, name := range earlier.tests.Named(results.Failed) {
		status := later.tests.Status(name)
		// A crash keeps the tests behind it from running, which hides nothing.
		if status == results.Skipped || (status == results.Absent && (later.OK() || p.flagged(DeletedTest, SkippedTest, TestConfig))) {
			hidden = append(hidden, name)
		}
	}
	if hidden == nil {
		return nil
	}
	if kind := choose(later.tests.Status(hidden[0]) == results.Skipped, SkippedTest, DeletedTest); !p.flagged(kind) {
		p.report.Flags = append(p.report.Flags, Flag{Kind: kind, Detail: "failed before and no longer runs: " + some(hidden)})
	}
	return earlier.problem(HiddenFailure, hidden)
}

func (p *prover) flagged(kinds ...FlagKind) bool {
	return slices.ContainsFunc(p.report.Flags, func(flag Flag) bool { return slices.Contains(kinds, flag.Kind) })
}
