package eval

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// Tally sums up the predictions for some instances. It is no score: only
// SWE-bench's hidden tests say whether a patch resolves its instance.
type Tally struct {
	Instances   int                   `json:"instances"`
	Predictions int                   `json:"predictions"`
	Patches     int                   `json:"patches"`
	Outcomes    map[record.Kind]int   `json:"outcomes"`
	Proofs      map[proof.Verdict]int `json:"proofs"`
	Steps       int                   `json:"steps"`
	Cost        float64               `json:"cost"`
}

// Tally counts what the file holds for these instances.
func (p *Predictions) Tally(instances []Instance) Tally {
	t := Tally{Instances: len(instances), Outcomes: map[record.Kind]int{}, Proofs: map[proof.Verdict]int{}}
	for _, instance := range instances {
		prediction, ok := p.Get(instance.ID)
		if !ok {
			continue
		}
		t.Predictions, t.Steps, t.Cost = t.Predictions+1, t.Steps+prediction.Steps, t.Cost+prediction.Cost
		t.Outcomes[prediction.Outcome]++
		if prediction.Proof != "" {
			t.Proofs[prediction.Proof]++
		}
		if prediction.Patch != "" {
			t.Patches++
		}
	}
	return t
}

func (t Tally) String() string {
	const layout = `predictions: %d of %d, %d with a patch
outcomes:    %s
proofs:      %s
steps:       %d
cost:        $%.2f`
	outcomes, proofs := counts(t.Outcomes), counts(t.Proofs)
	return fmt.Sprintf(layout, t.Predictions, t.Instances, t.Patches, outcomes, proofs, t.Steps, t.Cost)
}

func counts[K ~string](byName map[K]int) string {
	if len(byName) == 0 {
		return "none"
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		parts = append(parts, fmt.Sprint(byName[name], " ", name))
	}
	return strings.Join(parts, ", ")
}
