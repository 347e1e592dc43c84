package event

import (
	"fmt"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// Totals is what a conversation has spent, side calls included.
type Totals struct {
	Steps int       `json:"steps"` // model calls
	Usage llm.Usage `json:"usage"`
	Cost  float64   `json:"cost"`
	// CostGuessed says that some of Cost comes from a price that is a guess.
	CostGuessed bool `json:"cost_guessed,omitempty"`
}

// Add counts one more event.
func (t *Totals) Add(event Event) {
	switch payload := event.Payload.(type) {
	case Reply:
		t.count(payload.Usage, payload.Cost, payload.CostGuessed)
	case SideCall:
		t.count(payload.Usage, payload.Cost, payload.CostGuessed)
	}
}

func (t *Totals) count(usage llm.Usage, cost float64, guessed bool) {
	t.Steps++
	t.Usage = t.Usage.Add(usage)
	t.Cost += cost
	t.CostGuessed = t.CostGuessed || guessed
}

// Dollars returns the cost for people to read, and says if it is a guess.
func (t Totals) Dollars() string {
	if t.CostGuessed {
		return fmt.Sprintf("$%.2f (a guess)", t.Cost)
	}
	return fmt.Sprintf("$%.2f", t.Cost)
}

// Sum returns the totals of events.
func Sum(events []Event) Totals {
	var totals Totals
	for _, event := range events {
		totals.Add(event)
	}
	return totals
}
