// Package history derives from a log what the model sees.
package history

import (
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/prompts"
)

// History is the model's view of a log: a task, then steps. Each step is an
// assistant message and the user message that answers it. The zero History is
// empty.
type History struct {
	briefing event.Briefing
	messages []llm.Message
	seqs     []int // of the event that began each message

	task    event.Message // all that came before the first reply
	replied bool
	request event.Event // the user's latest message after the task
	summary string
	// quoted is the position of the request that the summary repeats, if any.
	quoted int

	// measured is the provider's count of the tokens in messages[:measuredUpTo].
	measured, measuredUpTo int
}

// Apply takes in the next event of the log.
func (h *History) Apply(e event.Event) {
	switch payload := e.Payload.(type) {
	case event.Briefing:
		h.briefing = payload
		h.prefixChanged()
	case event.Message:
		h.addText(e, payload)
	case event.Reply:
		h.addReply(e.Seq, payload)
	case event.Observation:
		h.addResult(e.Seq, llm.Result{
			CallID: payload.CallID, Text: payload.Text, Images: payload.Images, IsError: payload.IsError,
		})
	case event.Rejection:
		said := prompts.Render("agent/rejected", payload)
		h.addResult(e.Seq, llm.Result{CallID: payload.CallID, Text: said, IsError: true})
	case event.Condensation:
		h.condense(payload)
	}
}

// Summary returns the latest condensation's summary, if there has been one.
func (h *History) Summary() string { return h.summary }

// Superseded reports whether condensing would drop a message of the user's that
// the last condensation had to keep. One that was too long need not stay so.
func (h *History) Superseded() bool { return h.quoted > 0 && h.quoted < h.request.Seq }

// Briefing returns the system prompt and tools in force.
func (h *History) Briefing() event.Briefing { return h.briefing }

// Request returns the next request to the model.
func (h *History) Request() llm.Request {
	return llm.Request{System: h.briefing.System, Tools: h.briefing.Tools, Messages: slices.Clone(h.messages)}
}

// Seq returns the position in the log at which the message with this index begins.
func (h *History) Seq(index int) int { return h.seqs[index] }

// Tokens returns the size of the next request: the provider's last count, and a
// high estimate of what has come since.
func (h *History) Tokens() int {
	if h.measured == 0 {
		return llm.EstimateTokens(llm.Request{System: h.briefing.System, Tools: h.briefing.Tools, Messages: h.messages})
	}
	return h.measured + llm.EstimateTokens(llm.Request{Messages: h.messages[h.measuredUpTo:]})
}

// Pending returns the calls of the last reply that have no result yet.
func (h *History) Pending() []llm.Call {
	calls, results := h.lastStep()
	return slices.DeleteFunc(slices.Clone(calls), func(call llm.Call) bool {
		return slices.ContainsFunc(results, func(result llm.Result) bool { return result.CallID == call.ID })
	})
}

func (h *History) lastStep() ([]llm.Call, []llm.Result) {
	switch n := len(h.messages); {
	case n > 0 && h.messages[n-1].Role == llm.Assistant:
		return h.messages[n-1].Calls, nil
	case n > 1:
		return h.messages[n-2].Calls, h.messages[n-1].Results
	}
	return nil, nil
}

// userTurn returns the user message that is being put together.
func (h *History) userTurn(seq int) *llm.Message {
	if n := len(h.messages); n == 0 || h.messages[n-1].Role != llm.User {
		h.add(seq, llm.Message{Role: llm.User})
	}
	return &h.messages[len(h.messages)-1]
}

func (h *History) addText(e event.Event, message event.Message) {
	turn := h.userTurn(e.Seq)
	turn.Text = text.Paragraphs(turn.Text, message.Text)
	turn.Images = slices.Concat(turn.Images, message.Images)
	if !h.replied {
		h.task = event.Message{Text: turn.Text, Images: turn.Images}
	} else if message.Cause == "" {
		h.request = e
	}
}

func (h *History) addReply(seq int, reply event.Reply) {
	// Providers refuse an empty assistant message.
	if reply.Message.Text == "" && len(reply.Message.Calls) == 0 {
		return
	}
	h.replied = true
	reply.Message.Role = llm.Assistant
	h.add(seq, reply.Message)
	if reply.Usage.Prompt() > 0 {
		h.measured = reply.Usage.Prompt() + reply.Usage.Output
		h.measuredUpTo = len(h.messages)
	}
}

func (h *History) add(seq int, message llm.Message) {
	h.messages = append(h.messages, message)
	h.seqs = append(h.seqs, seq)
}

// addResult keeps results in the order of their calls, whichever ended first.
func (h *History) addResult(seq int, result llm.Result) {
	calls, _ := h.lastStep()
	position := func(r llm.Result) int {
		return slices.IndexFunc(calls, func(call llm.Call) bool { return call.ID == r.CallID })
	}
	turn := h.userTurn(seq)
	turn.Results = append(slices.Clone(turn.Results), result)
	slices.SortStableFunc(turn.Results, func(a, b llm.Result) int { return position(a) - position(b) })
}

func (h *History) condense(condensation event.Condensation) {
	keep, _ := slices.BinarySearch(h.seqs, condensation.KeepFrom)
	if keep == 0 {
		return
	}
	var request event.Message
	h.summary, h.quoted = condensation.Summary, 0
	if latest, ok := h.request.Payload.(event.Message); ok && h.request.Seq < condensation.KeepFrom {
		request, h.quoted = latest, h.request.Seq
	}
	_, lastResults := h.lastStep()
	notes := prompts.Render("agent/summary", map[string]any{
		"Summary": h.summary, "Request": request.Text, "Unread": keep == len(h.messages) && len(lastResults) > 0,
	})
	h.messages = slices.Delete(h.messages, 1, keep)
	h.seqs = slices.Delete(h.seqs, 1, keep)
	h.messages[0].Text = text.Paragraphs(h.task.Text, notes)
	h.messages[0].Images = slices.Concat(h.task.Images, request.Images)
	h.prefixChanged()
}

// prefixChanged drops reasoning, which providers bind to all that came before it.
func (h *History) prefixChanged() {
	for i := range h.messages {
		h.messages[i].Native = nil
	}
	h.measured, h.measuredUpTo = 0, 0
}
