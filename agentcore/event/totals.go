package event

import "github.com/issueresolver/issue-resolver/agentcore/llm"

// Totals is what a conversation has spent, side calls included.
type Totals struct {
	Steps int       `json:"steps"` // model calls
	Usage llm.Usage `json:"usage"`
	Cost  float64   `json:"cost"`
}

// Add counts one more event.
func (t *Totals) Add(event Event) {
	switch payload := event.Payload.(type) {
	case Reply:
		*t = Totals{t.Steps + 1, t.Usage.Add(payload.Usage), t.Cost + payload.Cost}
	case SideCall:
		*t = Totals{t.Steps + 1, t.Usage.Add(payload.Usage), t.Cost + payload.Cost}
	}
}

// Sum returns the totals of events.
func Sum(events []Event) Totals {
	var totals Totals
	for _, event := range events {
		totals.Add(event)
	}
	return totals
}
