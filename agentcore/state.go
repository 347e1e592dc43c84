package agentcore

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/history"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/stuck"
	"github.com/issueresolver/issue-resolver/internal/text"
)

// State is where a conversation stands.
type State struct {
	event.StatusChange
	event.Totals
	// Answer is the agent's last word: the text of its finishing call or reply.
	Answer string `json:"answer,omitempty"`
	// Result is the data of the call that finished, and nil after a mere reply.
	Result json.RawMessage `json:"result,omitempty"`
	// Pending lists the calls that have not run. While the status is Waiting,
	// the first of them is the one to approve or reject.
	Pending []llm.Call `json:"pending,omitempty"`
}

// The causes of the messages that the loop itself sends.
const (
	causeWrapUp     = "wrap-up"
	causeUnfinished = "unfinished"
	causeBlocked    = "blocked"
)

const maxRefusal = 500

// replay is everything that the loop knows, and it is all derived from the log.
type replay struct {
	seen     int
	state    State
	history  history.History
	detector stuck.Detector
	policy   security.Policy

	inbox      []letter       // sent during a step, and not yet in the history
	approved   string         // the call that may run without confirmation
	unheard    bool           // a message has come since the last reply
	concluded  bool           // the agent has had its last word
	owesReply  llm.StopReason // set after a reply that neither acts nor answers
	refusedFor string         // the provider's reason, if that reply was refused
	wrappedUp  bool

	asked, replied bool // there has been a message, and a reply
	accepted       bool // no interceptor objected to the last word
	blockedStops   int  // since the user last spoke
	subAgents      int
	// told holds, by cause, the position of each context that the model still sees.
	told map[string]int
}

func (r *replay) apply(e event.Event) {
	r.seen++
	r.state.Add(e)
	if e.Branch != 0 {
		return // it is another conversation's, and only its cost counts here
	}
	r.history.Apply(e)
	r.detector.Apply(e)
	switch payload := e.Payload.(type) {
	case event.StatusChange:
		r.state.StatusChange = payload
		r.accepted = r.accepted || payload.Status == event.Finished
	case event.Message:
		if len(r.inbox) > 0 && r.inbox[0].Queued == payload.Queued {
			r.inbox = r.inbox[1:]
		}
		if strings.HasPrefix(payload.Cause, intercept.CausePrefix) {
			r.applyContext(e.Seq, payload.Cause)
		} else {
			r.applyMessage(payload.Cause)
		}
	case event.Condensation:
		maps.DeleteFunc(r.told, func(_ string, seq int) bool { return seq < payload.KeepFrom })
	case event.Note:
		r.applyNote(e.Seq, payload)
	case event.Reply:
		r.applyReply(payload)
	case event.Observation:
		if payload.Finished && !r.unheard {
			r.concluded = true
			r.state.Answer, r.state.Result = payload.Text, payload.Data
		}
	case event.Approval:
		r.approved = payload.CallID
		r.leave(event.Waiting)
	case event.Rejection:
		r.leave(event.Waiting)
	case event.PolicyChange:
		r.policy = security.Policy(payload)
	}
}

func (r *replay) applyNote(seq int, note event.Note) {
	switch note.Topic {
	case topicSubAgent:
		r.subAgents++
	case topicQueued:
		var queued letter
		if json.Unmarshal(note.Data, &queued) == nil {
			queued.Queued = seq
			r.inbox = append(r.inbox, queued)
		}
	}
}

func (r *replay) applyMessage(cause string) {
	r.asked, r.unheard = true, true
	r.concluded, r.accepted = false, false
	r.owesReply = ""
	r.state.Answer, r.state.Result = "", nil
	r.leave(event.Finished, event.Stuck)
	r.wrappedUp = cause == causeWrapUp || r.wrappedUp && cause != ""
	switch cause {
	case "":
		r.blockedStops = 0
	case causeBlocked:
		r.blockedStops++
	}
}

func (r *replay) applyContext(seq int, cause string) {
	if r.told == nil {
		r.told = map[string]int{}
	}
	if !r.replied {
		seq = math.MaxInt // it is part of the task, which is never condensed
	}
	r.told[cause] = seq
}

func (r *replay) applyReply(reply event.Reply) {
	r.replied, r.unheard = true, false
	r.approved, r.owesReply = "", ""
	r.refusedFor = reply.Refusal
	switch {
	case len(reply.Message.Calls) > 0:
	case reply.Stop == llm.StopComplete && reply.Message.Text != "":
		r.concluded, r.state.Answer = true, reply.Message.Text
	default:
		r.owesReply = reply.Stop
	}
}

// refusal returns an error from a refused reply on, until the next message.
func (r *replay) refusal() error {
	if r.owesReply != llm.StopRefused {
		return nil
	}
	message := "the model declined to go on with this task"
	if r.refusedFor != "" {
		message += ": " + text.Line(r.refusedFor, maxRefusal)
	}
	return &llm.Error{Kind: llm.Refused, Message: message}
}

// leave makes the conversation idle if it is in one of these states.
func (r *replay) leave(states ...event.Status) {
	if slices.Contains(states, r.state.Status) {
		r.state.StatusChange = event.StatusChange{Status: event.Idle}
	}
}
