package record

import (
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
)

// Header says what a run is about. Number is 0 for a workflow's prompt, which has no issue.
type Header struct {
	ID         string `json:"id"`
	Repository string `json:"repository"`
	Number     int    `json:"number"`
	Title      string `json:"title"`
	URL        string `json:"url"`
	// Command is the word with which a maintainer continues the work.
	Command string `json:"command"`
	// Bot is the trusted App that asked for the run, whose pull request is therefore a draft.
	Bot string `json:"bot,omitempty"`
	// LogURL is where the whole log and the saved patch can be found, if anywhere.
	LogURL string `json:"log_url,omitempty"`
}

// Topic implements Fact.
func (Header) Topic() string { return "run" }

// Stage is the part of the pipeline that a run has entered.
type Stage string

// The stages.
const (
	Preparing  Stage = "Preparing"
	Working    Stage = "Working"
	Proving    Stage = "Running the tests"
	Publishing Stage = "Publishing"
)

// Topic implements Fact.
func (Stage) Topic() string { return "stage" }

// Change is the run's change as it stood when it was last looked at.
type Change struct {
	Files    []git.FileChange  `json:"files,omitempty"`
	HeldBack []screen.Omission `json:"held_back,omitempty"`
	// LeftOut is what was taken to be no part of the work, such as caches and ignored files.
	LeftOut []screen.Omission `json:"left_out,omitempty"`
	// Patch is for reading, and may be shortened.
	Patch string `json:"patch,omitempty"`
}

// Topic implements Fact.
func (Change) Topic() string { return "change" }

// Proof is the evidence about one tree.
type Proof struct {
	proof.Report
	Before string `json:"before"` // a commit
	Tree   string `json:"tree"`
}

// Topic implements Fact.
func (Proof) Topic() string { return "proof" }

// PullProof is the evidence about a whole pull request, of which the run's change is only the last part.
type PullProof Proof

// Topic implements Fact.
func (PullProof) Topic() string { return "pull-proof" }

// PullHeldBack is what a pull request still lacks, after this run and those before it.
type PullHeldBack []screen.Omission

// Topic implements Fact.
func (PullHeldBack) Topic() string { return "pull-held-back" }
