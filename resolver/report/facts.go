// Package report turns a run's event log into what people read: the status
// comment, the pull request, and the log as text or as a page. The pipeline
// records its own facts in the log as notes, so a report needs nothing else.
package report

import (
	"encoding/json"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/proof"
)

// Fact is something that the pipeline records.
type Fact interface {
	Topic() string
}

// Record appends a fact to a log.
func Record(log *event.Log, fact Fact) error {
	data, err := json.Marshal(fact)
	if err != nil {
		return err
	}
	return log.Append(event.Note{Topic: fact.Topic(), Data: data})
}

// Read returns the fact in an event, if it is one of this type.
func Read[F Fact](e event.Event) (fact F, ok bool) {
	note, isNote := e.Payload.(event.Note)
	ok = isNote && note.Topic == fact.Topic() && json.Unmarshal(note.Data, &fact) == nil
	return fact, ok
}

// Header says what a run is about.
type Header struct {
	ID         string `json:"id"`
	Repository string `json:"repository"`
	Number     int    `json:"number"`
	Title      string `json:"title"`
	URL        string `json:"url"`
	// Command is the word with which a maintainer continues the work.
	Command string `json:"command"`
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

// Notice is one line of Markdown that a maintainer should know. Any text in it
// that is not the bot's own has been made harmless.
type Notice string

// Topic implements Fact.
func (Notice) Topic() string { return "notice" }

// Change is the run's change as it stood when it was last looked at.
type Change struct {
	Files    []checkout.FileChange `json:"files,omitempty"`
	HeldBack []checkout.Omission   `json:"held_back,omitempty"`
	// LeftOut is what was taken to be no part of the work, such as caches and ignored files.
	LeftOut []checkout.Omission `json:"left_out,omitempty"`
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

// Kind is how a run ended.
type Kind string

// The ways in which a run ends.
const (
	Opened   Kind = "opened"
	Updated  Kind = "updated"
	Pushed   Kind = "pushed"
	Reviewed Kind = "reviewed"
	Answered Kind = "answered"
	Asked    Kind = "asked"
	Stopped  Kind = "stopped"
	Failed   Kind = "failed"
	Ignored  Kind = "ignored"
	// Patched ends a run without GitHub that has made a change.
	Patched Kind = "patched"
)

// Outcome is the result of a run.
type Outcome struct {
	Kind              Kind          `json:"outcome"`
	Proof             proof.Verdict `json:"proof,omitempty"`
	PullRequestURL    string        `json:"pull-request-url,omitempty"`
	PullRequestNumber int           `json:"pull-request-number,omitempty"`
	Branch            string        `json:"branch,omitempty"`
	// CompareURL shows a branch that has no pull request.
	CompareURL string  `json:"compare-url,omitempty"`
	Cost       float64 `json:"cost"`
	LogPath    string  `json:"log-path,omitempty"`
	// Reason says, as plain text, why a run did not end as asked, and what to do.
	Reason string `json:"reason,omitempty"`
	// Message is the model's answer, question or account of unfinished work.
	Message string `json:"message,omitempty"`
	// Closed says that the issue or pull request was closed during the run, so it cannot be asked again.
	Closed bool `json:"closed,omitempty"`
	// Withheld says that push protection found a secret, which anything that the model wrote may hold too.
	Withheld bool `json:"withheld,omitempty"`
}

// Topic implements Fact.
func (Outcome) Topic() string { return "outcome" }

// Succeeded reports whether something was delivered or nothing was asked for.
func (o Outcome) Succeeded() bool {
	return o.Kind != Stopped && o.Kind != Failed && o.Proof != proof.Failing
}
