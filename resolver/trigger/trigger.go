// Package trigger decides whether a GitHub event asks the bot for something, and
// for what. It makes no API call, so the caller must still check that the sender
// has write access.
//
// GitHub sends several events for one act. All that give a trigger give the same
// Key, and only one gives a trigger wherever the payload can tell. It cannot tell
// in three cases:
//
//   - A review comment does not show the rest of its review, which may hold the
//     command too or request changes. [Rules.ScopeOf] settles that from the whole review.
//   - A workflow that listens to both pull_request and pull_request_target gets
//     each act twice, as does one that is run again by hand.
//   - A label event has no id, so one person adding a label twice within a second
//     counts as one act.
package trigger

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Kind is what the bot is asked to do.
type Kind string

// The kinds of request.
const (
	Fix    Kind = "fix"    // fix an issue, or address a pull request's threads
	Review Kind = "review" // review a pull request
	Repair Kind = "repair" // repair a failed workflow on the bot's own pull request
	Plan   Kind = "plan"   // say what a Fix would do, and change nothing
	Help   Kind = "help"   // list the commands
	Stop   Kind = "stop"   // cancel the run, and keep its work
)

// Cause is the act that made the request.
type Cause string

// The causes. A trigger made from a Target has none.
const (
	Labeled          Cause = "labeled"
	Commanded        Cause = "commanded"
	ChangesRequested Cause = "changes-requested"
	WorkflowFailed   Cause = "workflow-failed"
	BotLabeled       Cause = "bot-labeled" // by one of Rules.TrustedBots
	AutoReview       Cause = "auto-review" // a pull request was opened, made ready or pushed to
	Prompted         Cause = "prompted"    // a workflow's own task, which has no issue
	Unlabeled        Cause = "unlabeled"   // a Stop
	Closed           Cause = "closed"      // a Stop
)

// Trigger is one request to the bot.
type Trigger struct {
	// Key is the same for all deliveries of one act, and differs between acts.
	Key   string `json:"key"`
	Kind  Kind   `json:"kind"`
	Cause Cause  `json:"cause,omitempty"`
	// Stops limits a Stop to runs of the kind that the removed label starts.
	Stops Kind `json:"stops,omitempty"`

	Owner      string `json:"owner"`
	Repository string `json:"repository"`
	// Number is 0 for a Repair whose payload names no pull request; find it by HeadBranch.
	// It is also 0 if the cause is Prompted.
	Number        int  `json:"number"`
	IsPullRequest bool `json:"is_pull_request,omitempty"`

	Sender      string    `json:"sender,omitempty"`
	At          time.Time `json:"at,omitzero"` // by GitHub's clock
	Instruction string    `json:"instruction,omitempty"`
	// Author opened the pull request of an AutoReview, and needs write access like the sender.
	Author string `json:"author,omitempty"`
	// Data is the untrusted JSON that came with a dispatch.
	Data string `json:"data,omitempty"`

	// CommentID is a review comment if ThreadID is set, else one in the conversation.
	CommentID int64 `json:"comment_id,omitempty"`
	ReviewID  int64 `json:"review_id,omitempty"`
	ThreadID  int64 `json:"thread_id,omitempty"` // the thread's first comment

	// HeadSHA is the commit that was approved or that failed. A comment in the
	// conversation does not tell.
	HeadSHA       string `json:"head_sha,omitempty"`
	HeadBranch    string `json:"head_branch,omitempty"`
	WorkflowRunID int64  `json:"workflow_run_id,omitempty"`

	InstallationID int64  `json:"installation_id,omitempty"`
	RepositoryID   int64  `json:"repository_id,omitempty"`
	DefaultBranch  string `json:"default_branch,omitempty"`
}

// FullName is "owner/name".
func (t Trigger) FullName() string { return t.Owner + "/" + t.Repository }

// Unattended reports whether the request came about with nobody looking at the
// conversation, so that it approves nothing that strangers have written there.
func (t Trigger) Unattended() bool { return t.Cause == AutoReview || t.Cause == Prompted }

// Rules say what the bot answers to, in any letter case. Empty fields take the
// defaults "fix-me", "review-me", "/resolver" and "resolver/".
type Rules struct {
	Label       string
	ReviewLabel string
	Command     string
	Names       []string // further commands, such as the App's @name
	// BranchPrefix starts the name of every branch that the bot makes.
	BranchPrefix string
	// TrustedBots are the Apps whose label on an issue asks for a fix, with or without "[bot]".
	TrustedBots []string
	AutoReview  bool
}

// trusts takes no person for the App of the same name.
func (r Rules) trusts(sender user) bool {
	return slices.ContainsFunc(r.TrustedBots, func(name string) bool {
		slug := strings.TrimSuffix(strings.ToLower(strings.TrimPrefix(name, "@")), botSuffix)
		return strings.EqualFold(slug+botSuffix, sender.Login)
	})
}

func (r Rules) withDefaults() Rules {
	r.Label = cmp.Or(r.Label, "fix-me")
	r.ReviewLabel = cmp.Or(r.ReviewLabel, "review-me")
	r.Command = cmp.Or(r.Command, "/resolver")
	r.BranchPrefix = cmp.Or(r.BranchPrefix, "resolver/")
	return r
}

// Ignored is the error for an event that is not for the bot. Its text is the reason.
type Ignored string

// The reasons to ignore an event.
const (
	OtherEvent     Ignored = "this kind of event starts nothing"
	OtherLabel     Ignored = "the label is not one that the bot answers to"
	NoCommand      Ignored = "the text holds no command"
	FromBot        Ignored = "a bot caused the event"
	TargetClosed   Ignored = "the issue or pull request is closed"
	NotPullRequest Ignored = "only a pull request can be reviewed"
	LabelFollows   Ignored = "the label's own event starts the run"
	NotFailed      Ignored = "the workflow did not fail"
	NotOwnBranch   Ignored = "the workflow did not test one of the bot's branches"
	NoAutoReview   Ignored = "auto-review is off"
	StillDraft     Ignored = "a draft is reviewed once it is ready"
	OwnPullRequest Ignored = "the bot does not review its own pull request unasked"
	NoPrompt       Ignored = "this event starts a run only with the input prompt"
)

func (i Ignored) Error() string { return string(i) }
