package wire

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

const (
	checkTime       = 10 * time.Second
	maxMessageRunes = 500
	// counterIDLength is the length below which a server's call ids are counters
	// that may start again, and not random.
	counterIDLength = 20
)

// Model makes an [llm.Model] of an adapter.
type Model struct {
	Adapter  Adapter
	Target   Target
	Facts    llm.Info
	Stall    time.Duration
	Patience time.Duration
	// Author marks this model's Natives. It names the API too, as that gives them their form.
	Author string
	// RefusedImage is a media type that this API does not take.
	RefusedImage string
	// CutsSilently says that the server drops messages that do not fit.
	CutsSilently bool

	reached    atomic.Bool
	counterIDs sync.Map
}

// Info implements [llm.Model].
func (m *Model) Info() llm.Info { return m.Facts }

// Complete implements [llm.Model].
func (m *Model) Complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	if err := llm.ValidateHistory(request.Messages); err != nil {
		return llm.Response{}, m.explain(ctx, &llm.Error{Kind: llm.Invalid, Message: err.Error()})
	}
	request = m.prepare(request)
	if err := m.admit(request); err != nil {
		return llm.Response{}, m.explain(ctx, err)
	}
	response, err := m.send(ctx, request)
	if failure, ok := errors.AsType[*Failure](err); ok && failure.refusesReasoning() && dropNatives(request.Messages) {
		// Reasoning goes stale for more causes than can be foreseen (a new key, a
		// masked secret), and the work can go on without it.
		wasted := response.Cost
		response, err = m.send(ctx, request)
		if response.Cost += wasted; err == nil {
			response.Message.Native = cmp.Or(response.Message.Native, &llm.Native{Model: m.Author, Data: []byte("null")})
			response.Message.Native.Restart = true
		}
	}
	if err != nil {
		return response, m.explain(ctx, err)
	}
	return response, nil
}

func (m *Model) admit(request llm.Request) error {
	if !m.CutsSilently {
		return nil
	}
	if size := llm.EstimateTokens(request); size > m.Facts.ContextWindow {
		return &llm.Error{Kind: llm.TooLong, Message: fmt.Sprintf(
			"a prompt of about %d tokens does not fit the server's context of %d; raise OLLAMA_CONTEXT_LENGTH there", size, m.Facts.ContextWindow)}
	}
	return nil
}

func (m *Model) send(ctx context.Context, request llm.Request) (response llm.Response, err error) {
	var wasted float64 // a stream that breaks is still billed
	err = m.retry(ctx, func(ctx context.Context) (err error) {
		response, err = m.Adapter.Send(ctx, request)
		if err == nil {
			return nil
		}
		if cost := m.Facts.Price.Cost(spentInVain(request, response, err, heard(ctx))); cost > 0 {
			if wasted += cost; request.Wasted != nil {
				request.Wasted(cost)
			}
		}
		return err
	})
	if err != nil {
		return llm.Response{Model: m.Facts.Name, Cost: wasted}, err
	}
	response.Model, response.Message.Role = m.Facts.Name, llm.Assistant
	response.Stop = cmp.Or(response.Stop, llm.StopComplete)
	if response.Usage == (llm.Usage{}) { // a budget must hold with a server that counts nothing
		response.Usage = llm.Usage{Input: llm.EstimateTokens(request), Output: response.Message.EstimateTokens()}
	}
	response.Cost = cmp.Or(response.Cost, m.Facts.Price.Cost(response.Usage)) + wasted
	if response.Message.Native != nil {
		response.Message.Native.Model = m.Author
	}
	m.identify(&response.Message, request.Messages)
	return response, nil
}

// spentInVain returns the usage of an attempt that failed. Servers report theirs
// last, in whole or in part, so the rest is estimated from the part of the reply
// that came. A server that sent nothing, or only refused, has done no work.
func spentInVain(request llm.Request, partial llm.Response, err error, heard bool) llm.Usage {
	usage, message := partial.Usage, partial.Message
	wrote := message.Text != "" || len(message.Calls) > 0 || message.Native != nil
	if wrote {
		usage.Output = max(usage.Output, min(message.EstimateTokens(), request.MaxOutputTokens))
	}
	if _, refused := errors.AsType[*Failure](err); usage.Prompt() == 0 && (wrote || heard && !refused) {
		usage.Input = llm.EstimateTokens(request)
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

// Check implements [llm.Check]. Many gateways list no models and many keys may
// not list them, so only a clear refusal counts.
func (m *Model) Check(ctx context.Context) error {
	probing, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	var failure *Failure
	err := m.retry(probing, func(ctx context.Context) error {
		if err := m.Adapter.Probe(ctx); !errors.As(err, &failure) {
			return err
		}
		return nil
	})
	switch {
	case failure != nil && m.conclusive(failure):
		return m.explain(ctx, failure)
	case unreachable(err) || llm.KindOf(err) != "":
		return m.explain(ctx, err)
	}
	return ctx.Err()
}

func (m *Model) conclusive(failure *Failure) bool {
	switch failure.kind() {
	case llm.Unauthorized:
		return failure.Status != http.StatusForbidden && !failure.mentions("scope", "permission")
	case llm.Invalid:
		message := failure.message() // one that echoes the path is about the route
		return failure.Status == http.StatusNotFound && strings.Contains(message, m.Target.ID) && !strings.Contains(message, "/models")
	}
	return failure.kind() == llm.NoCredit
}

// explain turns a final failure into one line that is safe to show.
func (m *Model) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	kind, remedy := cmp.Or(llm.KindOf(err), llm.Unavailable), ""
	if failure, ok := errors.AsType[*Failure](err); ok {
		kind, remedy = failure.kind(), failure.remedy()
	} else if unreachable(err) {
		remedy = "check LLM_BASE_URL and that the server is running"
	}
	text := err.Error()
	if len(m.Target.Key) >= 8 { // a shorter one is a placeholder, and may be a word
		text = strings.ReplaceAll(text, m.Target.Key, "***")
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	text = fmt.Sprintf("%s: %.*s", m.Facts.Name, maxMessageRunes, strings.Join(words, " "))
	if remedy != "" {
		text = strings.TrimSuffix(text, ".") + "; " + remedy
	}
	return &llm.Error{Kind: kind, Message: text}
}
