package record

// DryRun says that nothing in the run's outcome was written to GitHub.
type DryRun struct{}

// Topic implements Fact.
func (DryRun) Topic() string { return "dry-run" }

// Proposal is the pull request that a dry run would have opened.
type Proposal struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	Draft bool   `json:"draft,omitempty"`
}

// Topic implements Fact.
func (Proposal) Topic() string { return "proposal" }
