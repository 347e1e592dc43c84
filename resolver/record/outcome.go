package record

import (
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/proof"
)

// Kind is how a run ended.
type Kind string

// The ways in which a run ends.
const (
	Opened   Kind = "opened"
	Updated  Kind = "updated"
	Pushed   Kind = "pushed"
	Reviewed Kind = "reviewed"
	Planned  Kind = "planned"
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
	// CostGuessed says that some of Cost comes from a price that is a guess.
	CostGuessed bool   `json:"cost-guessed,omitempty"`
	LogPath     string `json:"log-path,omitempty"`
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

// String returns the outcome on one line.
func (o Outcome) String() string {
	line := string(o.Kind)
	if o.PullRequestURL != "" {
		line += " " + o.PullRequestURL
	} else if o.Branch != "" {
		line += " on " + o.Branch
	}
	if o.Proof != "" {
		line += fmt.Sprintf(" (%s)", o.Proof)
	}
	return strings.TrimSuffix(line+": "+o.Reason, ": ")
}

// Adding returns the outcome with one more sentence in its reason. The phrase begins with a small letter.
func (o Outcome) Adding(phrase string) Outcome {
	if o.Reason != "" {
		phrase = strings.TrimSuffix(o.Reason, ".") + ". " + strings.ToUpper(phrase[:1]) + phrase[1:]
	}
	o.Reason = phrase
	return o
}
