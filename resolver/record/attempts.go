package record

import "github.com/issueresolver/issue-resolver/resolver/proof"

// Attempts says that a run makes several. Each has the branch of the log with its number, from 1.
type Attempts struct {
	Count int `json:"count"`
	// MaxCost is what each may spend.
	MaxCost float64 `json:"max_cost"`
}

// Topic implements Fact.
func (Attempts) Topic() string { return "attempts" }

// Choice says which attempt's result is the run's, and how they all compare.
type Choice struct {
	Chosen int `json:"chosen"`
	// Standings are in the order of the attempts.
	Standings []Standing `json:"standings"`
}

// Topic implements Fact.
func (Choice) Topic() string { return "choice" }

// Standing is the evidence about one attempt.
type Standing struct {
	// Verdict is empty unless it finished with a change. Ending then says what came of it, as plain text.
	Verdict proof.Verdict `json:"verdict,omitempty"`
	Ending  string        `json:"ending,omitempty"`
	// Tried counts the other attempts' proven tests that were run on its code, and Passed those that passed.
	Tried  int `json:"tried,omitempty"`
	Passed int `json:"passed,omitempty"`
	// Added and Removed count the lines of its diff.
	Added   int `json:"added,omitempty"`
	Removed int `json:"removed,omitempty"`
}
