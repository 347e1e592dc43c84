package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

const maxTitle = 120

// EntryKind sorts the entries of a timeline.
type EntryKind string

// The kinds of entry.
const (
	Prompt    EntryKind = "prompt"    // text for the model
	Speech    EntryKind = "speech"    // text from the model
	Call      EntryKind = "call"      // a tool call and its result
	Milestone EntryKind = "milestone" // a stage, a proof, a halt
)

// Entry is one line of a timeline, and what unfolds from it. Its texts are
// untrusted.
type Entry struct {
	At            time.Duration
	Kind          EntryKind
	Title         string
	Input, Output string
	Images        []llm.Image
	Failed        bool
	// Rule is the rule of the policy that refused a call.
	Rule string
	// Attempt is 0 unless the run makes several.
	Attempt int

	call  llm.Call
	proof *record.Proof
}

// Clock returns the time since the start of the run as minutes and seconds.
func (e Entry) Clock() string {
	return fmt.Sprintf("%d:%02d", int(e.At.Minutes()), int(e.At.Seconds())%60)
}

func (r *Run) extendTimeline(e event.Event) {
	add := func(entry Entry) {
		entry.At, entry.Title = e.Time.Sub(r.Began), text.Line(entry.Title, maxTitle)
		r.Timeline = append(r.Timeline, entry)
	}
	switch payload := e.Payload.(type) {
	case event.Message:
		add(Entry{Kind: Prompt, Title: "to the model: " + cmp.Or(payload.Cause, "task"), Input: payload.Text})
	case event.Reply:
		if said := payload.Message.Text; said != "" {
			add(Entry{Kind: Speech, Title: said, Output: said})
		}
		for _, call := range payload.Message.Calls {
			add(callEntry(call))
			if call.Name == "finish" {
				r.summary = gjson.Get(call.Arguments, "summary").String()
			}
		}
	case event.Observation:
		r.answer(payload, "")
	case event.Rejection:
		refusal := event.Observation{CallID: payload.CallID, Text: payload.Reason, IsError: true}
		r.answer(refusal, cmp.Or(payload.Rule, "policy"))
	case event.Condensation:
		add(Entry{Kind: Milestone, Title: "Condensed the history", Output: payload.Summary})
	case event.StatusChange:
		if payload.Status != event.Running && payload.Status != event.Finished {
			why := cmp.Or(payload.Detail, payload.Reason)
			add(Entry{Kind: Milestone, Title: fmt.Sprintf("%s: %s", payload.Status, why), Output: why, Failed: true})
		}
	case event.Note:
		if stage, ok := record.Read[record.Stage](e); ok {
			add(Entry{Kind: Milestone, Title: string(stage)})
		} else if evidence, ok := record.Read[record.Proof](e); ok {
			add(proofEntry(evidence))
		} else if payload.Text != "" {
			add(Entry{Kind: Milestone, Title: payload.Topic + ": " + payload.Text, Output: payload.Text})
		}
	}
}

func (r *Run) answer(result event.Observation, rule string) {
	for i, entry := range slices.Backward(r.Timeline) {
		if entry.call.ID == result.CallID {
			entry.Output, entry.Images, entry.Failed, entry.Rule = result.Text, result.Images, result.IsError, rule
			r.Timeline[i] = entry
			return
		}
	}
}

// callEntry names a call by its main argument.
func callEntry(call llm.Call) Entry {
	var main struct {
		Command, Path, Pattern, URL, Action, Query string
		Number, Job                                json.Number
	}
	_ = json.Unmarshal([]byte(call.Arguments), &main) // a bad call is shown by its name alone
	named := cmp.Or(main.Command, main.Pattern, main.Path, main.URL, main.Action)
	return Entry{
		Kind: Call, call: call, Input: cmp.Or(main.Command, call.Arguments),
		Title: call.Name + " " + cmp.Or(named, main.Query, string(main.Number), string(main.Job)),
	}
}

func proofEntry(evidence record.Proof) Entry {
	var output strings.Builder
	fmt.Fprintln(&output, evidence.Reason)
	for _, row := range (shownProof{&evidence}).Rows() {
		fmt.Fprintln(&output, strings.TrimRight(
			fmt.Sprintf("\n%s: %s: %s\n%s", row.When, row.Command, row.Result, row.Output), "\n"))
	}
	// The whole reason is too long for a title, and the summary has the last one.
	title := "Result of the tests: " + string(evidence.Verdict)
	failed := evidence.Feedback() != nil
	return Entry{Kind: Milestone, Title: title, Output: output.String(), Failed: failed, proof: &evidence}
}
