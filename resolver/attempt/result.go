package attempt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
)

// Result is what an attempt came to.
type Result struct {
	Finish
	// Arguments are those of the finish call. They are nil if the model only talked.
	Arguments json.RawMessage
	Files
	// Proof is about Tree. It is nil if there is no change to deliver.
	Proof *record.Proof
	// Stop is set if the work was cut short, and Cause if that was a failure.
	Stop  *record.Outcome
	Cause error
}

// Files are the agent's files, as far as they may be published.
type Files struct {
	// Tree is empty if the brief was ReadOnly.
	Tree    string
	Omitted []screen.Omission
}

// Collected reports whether the files were taken out of the sandbox.
func (f Files) Collected() bool { return f.Tree != "" }

// HeldBack returns the omissions that are known to be part of the work.
func (f Files) HeldBack() []screen.Omission {
	_, held := split(f.Omitted, screen.Reason.Guessed)
	return held
}

// Verdict is empty without a proof.
func (r Result) Verdict() proof.Verdict {
	if r.Proof == nil {
		return ""
	}
	return r.Proof.Verdict
}

// WithFiles returns the result for other files, of which an earlier proof says nothing.
func (r Result) WithFiles(files Files) Result {
	if files.Tree != r.Tree {
		r.Proof = nil
	}
	r.Files = files
	return r
}

// withAnswer takes the model's last word. A reply that is only talk does not replace an earlier finish.
func (r Result) withAnswer(state agentcore.State) (Result, error) {
	if state.Result == nil {
		r.Summary = cmp.Or(r.Summary, state.Answer)
		return r, nil
	}
	r.Finish, r.Arguments = Finish{}, state.Result
	err := json.Unmarshal(state.Result, &r.Finish)
	return r, err
}

// stopped says why the work was cut short. Only what the maintainer must mend first is a failure.
func (r Result) stopped(ctx context.Context, status event.StatusChange, cause error) Result {
	stop := record.Outcome{Kind: record.Stopped}
	switch {
	case ctx.Err() != nil:
		stop.Reason = interrupt.Reason(ctx)
	case status.Status == event.Stuck:
		stop.Reason = "the agent was stuck: " + status.Detail
	case status.Status == event.Paused:
		stop.Reason = fmt.Sprintf("%s; the setting is %s", status.Detail, status.Reason)
	case llm.KindOf(cause) == llm.Unavailable:
		stop.Reason = cmp.Or(status.Detail, cause.Error())
	default:
		r.Cause = cmp.Or(cause, errors.New(status.Detail))
		stop = record.Outcome{Kind: record.Failed, Reason: r.Cause.Error()}
	}
	r.Stop = &stop
	return r
}

// Unchanged is the outcome of finished work that changes nothing.
func (r Result) Unchanged() record.Outcome {
	switch {
	case r.Arguments == nil:
		return record.Outcome{Kind: record.Failed, Reason: "the model stopped with no change and no answer"}
	case len(r.HeldBack()) > 0:
		return record.Outcome{Kind: record.Failed, Reason: "all of the change was held back", Message: r.Summary}
	}
	return record.Outcome{Kind: record.Answered, Message: r.Summary}
}

// Asking is the model's question, followed by its summary, which says why it has to ask.
func (r Result) Asking() string {
	question, summary := strings.TrimSpace(r.Question), strings.TrimSpace(r.Summary)
	if strings.Contains(question, summary) {
		return question
	}
	return question + "\n\n**So far:**\n\n" + summary
}

// Subject returns the model's title, or else another, fit for a pull request and for a commit.
func (r Result) Subject(otherwise string) string {
	return markdown.Title(cmp.Or(strings.TrimSpace(r.Title), otherwise), markdown.Options{})
}
