package wire

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// counterIDLength is the length below which a server's call ids are counters that
// may start again, and not random.
const counterIDLength = 20

// Model makes an [llm.Model] of an adapter.
type Model struct {
	Adapter  Adapter
	Target   Target
	Facts    llm.Info
	Stall    time.Duration
	Patience time.Duration
	// Effort is for the steps of an agent, and SideEffort for side calls, whose
	// short replies leave little room for reasoning.
	Effort, SideEffort string
	// EffortChosen says that the user set the effort, so a server's refusal of it
	// is an error. Otherwise the request is sent again without one.
	EffortChosen bool
	Sampling     Sampling
	// Secrets are kept out of errors.
	Secrets []string
	// Author marks this model's Natives. It names the API too, as that gives them their form.
	Author string
	// RefusedImage is a media type that this API does not take.
	RefusedImage string
	// CutsSilently says that the server drops messages that do not fit.
	CutsSilently bool

	reached       atomic.Bool
	effortRefused atomic.Bool
	counterIDs    sync.Map
}

// Info implements [llm.Model].
func (m *Model) Info() llm.Info { return m.Facts }

// Complete implements [llm.Model].
func (m *Model) Complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	if err := llm.ValidateHistory(request.Messages); err != nil {
		return llm.Response{}, m.explain(ctx, &llm.Error{Kind: llm.Invalid, Message: err.Error()})
	}
	prepared := m.prepare(request)
	if err := m.admit(prepared.Request); err != nil {
		return llm.Response{}, m.explain(ctx, err)
	}
	response, err := m.send(ctx, prepared)
	if failure, ok := errors.AsType[*Failure](err); ok && failure.refusesEffort() && m.mayDropEffort(prepared) {
		prepared.Effort = ""
		response, err = m.resend(ctx, prepared, response)
		m.effortRefused.Store(err == nil)
	}
	if failure, ok := errors.AsType[*Failure](err); ok && failure.refusesReasoning() && hasNatives(prepared.Messages) {
		// Reasoning goes stale for more causes than can be foreseen (a new key, a
		// masked secret), and the work can go on without it.
		dropNatives(prepared.Messages)
		response, err = m.resend(ctx, prepared, response)
		if err == nil {
			none := &llm.Native{Model: m.Author, Data: []byte("null")}
			response.Message.Native = cmp.Or(response.Message.Native, none)
			response.Message.Native.Restart = true
		}
	}
	if err != nil {
		return response, m.explain(ctx, err)
	}
	return response, nil
}

func (m *Model) mayDropEffort(request Request) bool { return request.Effort != "" && !m.EffortChosen }

func (m *Model) admit(request llm.Request) error {
	if !m.CutsSilently {
		return nil
	}
	if size := promptTokens(request); size > m.Facts.ContextWindow {
		const format = "a prompt of about %d tokens does not fit the server's context of %d; " +
			"raise OLLAMA_CONTEXT_LENGTH there"
		return &llm.Error{Kind: llm.TooLong, Message: fmt.Sprintf(format, size, m.Facts.ContextWindow)}
	}
	return nil
}

func (m *Model) resend(ctx context.Context, request Request, failed llm.Response) (llm.Response, error) {
	response, err := m.send(ctx, request)
	response.AddCost(failed)
	return response, err
}

func (m *Model) send(ctx context.Context, request Request) (response llm.Response, err error) {
	wasted := llm.Response{Model: m.Facts.Name} // a stream that breaks is still billed
	err = m.retry(ctx, func(ctx context.Context) (err error) {
		response, err = m.Adapter.Send(ctx, request)
		if err == nil {
			return nil
		}
		spent := m.charge(spentInVain(request.Request, response, err, heard(ctx)))
		wasted.AddCost(spent)
		if spent.Cost > 0 && request.Wasted != nil {
			request.Wasted(spent.Cost)
		}
		return err
	})
	if err != nil {
		return wasted, err
	}
	response.Model = m.Facts.Name
	response.Message.Role = llm.Assistant
	response.Stop = cmp.Or(response.Stop, llm.StopComplete)
	if response.Usage == (llm.Usage{}) { // a budget must hold with a server that counts nothing
		response.Usage = llm.Usage{Input: promptTokens(request.Request), Output: messageTokens(response.Message)}
	}
	if response.Cost == 0 { // the server did not say what it charged
		response.AddCost(m.charge(response.Usage))
	}
	response.AddCost(wasted)
	if response.Message.Native != nil {
		response.Message.Native.Model = m.Author
	}
	m.identify(&response.Message, request.Messages)
	return response, nil
}

// charge returns a response that holds only the cost of this usage.
func (m *Model) charge(usage llm.Usage) llm.Response {
	cost := m.Facts.Price.Cost(usage)
	return llm.Response{Cost: cost, CostGuessed: cost > 0 && m.Facts.PriceAssumed}
}

// spentInVain returns the usage of an attempt that failed. Servers report theirs
// last, in whole or in part, so the rest is estimated from the part of the reply
// that came. A server that sent nothing, or only refused, has done no work.
func spentInVain(request llm.Request, partial llm.Response, err error, heard bool) llm.Usage {
	usage, message := partial.Usage, partial.Message
	wrote := message.Text != "" || len(message.Calls) > 0 || message.Native != nil
	if wrote {
		usage.Output = max(usage.Output, min(messageTokens(message), request.MaxOutputTokens))
	}
	if _, refused := errors.AsType[*Failure](err); usage.Prompt() == 0 && (wrote || heard && !refused) {
		usage.Input = promptTokens(request)
	}
	return usage
}

// identify gives a new id to each call whose own is missing or taken.
func (m *Model) identify(reply *llm.Message, history []llm.Message) {
	for i, call := range reply.Calls {
		same := func(other llm.Call) bool { return other.ID == call.ID }
		taken := call.ID == "" || slices.ContainsFunc(reply.Calls[:i], same)
		for j := 0; j < len(history) && !taken; j++ {
			taken = slices.ContainsFunc(history[j].Calls, same)
		}
		if !taken && len(call.ID) < counterIDLength { // its twin may have been condensed away
			_, taken = m.counterIDs.LoadOrStore(call.ID, true)
		}
		if !taken {
			continue
		}
		reply.Calls[i].ID = NewCallID()
		if call.ID != "" && reply.Native != nil && bytes.Contains(reply.Native.Data, []byte(`"`+call.ID+`"`)) {
			reply.Native = nil
		}
	}
}

// NewCallID returns an id that every API accepts.
func NewCallID() string { return "call_" + rand.Text()[:12] }
