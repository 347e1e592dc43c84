package attempt

import (
	"errors"
	"testing"

	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

func TestTheOrderOfAttempts(t *testing.T) {
	changed := func(report proof.Report, standing record.Standing) entry {
		return entry{Result: Result{Proof: &record.Proof{Report: report}}, standing: standing}
	}
	proven, stop := proof.Report{Verdict: proof.Proven}, Result{Stop: &record.Outcome{Kind: record.Stopped}}
	bestFirst := []entry{
		changed(proven, record.Standing{Tried: 1, Passed: 1, Added: 50}),
		changed(proven, record.Standing{Tried: 1, Passed: 1, Added: 50, Removed: 1}),
		changed(proven, record.Standing{Tried: 5, Passed: 4, Added: 9}),
		changed(proof.Report{Verdict: proof.Checked}, record.Standing{Added: 8}),
		changed(proof.Report{Verdict: proof.Checked, Problem: &proof.Problem{Cause: proof.OnlyTests}}, record.Standing{Added: 7}),
		changed(proof.Report{Verdict: proof.Unverified}, record.Standing{Added: 6}),
		changed(proof.Report{Verdict: proof.Failing}, record.Standing{Added: 5}),
		{Result: Result{Arguments: []byte("{}")}},
		{Result: stop, standing: record.Standing{Added: 1}},
		{Result: stop},
		{err: errors.New("the sandbox is gone")},
	}
	for i := 1; i < len(bestFirst); i++ {
		if better(bestFirst[i-1], bestFirst[i]) >= 0 {
			t.Errorf("entry %d does not beat the next", i-1)
		}
	}
}
