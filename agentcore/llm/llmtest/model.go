// Package llmtest provides a scripted model, for testing agents without a
// network or a bill.
package llmtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// Model plays its steps in order, one for each request. Like a real model, it
// refuses a history that is invalid or too long, without using up a step.
type Model struct {
	mu       sync.Mutex
	info     llm.Info
	steps    []Step
	last     Step
	requests []llm.Request
	calls    int
}

// New returns a model that plays the steps and fails after the last one.
func New(steps ...Step) *Model {
	return &Model{steps: steps, info: llm.Info{
		Name:            "llmtest/scripted",
		ContextWindow:   200_000,
		MaxOutputTokens: 32_000,
		SeesImages:      true,
		Price:           llm.Price{Input: 3, CacheRead: 0.3, CacheWrite: 3.75, Output: 15},
	}}
}

// WithInfo replaces what the model says of itself, and returns the model.
// Limits that are zero are not enforced.
func (m *Model) WithInfo(info llm.Info) *Model {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.info = info
	return m
}

// ThenAlways sets the step that answers every request after the script's end.
func (m *Model) ThenAlways(step Step) *Model {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.last = step
	return m
}

// Info implements [llm.Model].
func (m *Model) Info() llm.Info {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.info
}

// Requests returns the requests so far, refused ones included.
func (m *Model) Requests() []llm.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Remaining returns the number of steps that have not been played.
func (m *Model) Remaining() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.steps)
}

// Complete implements [llm.Model]. Steps run unlocked, so one may block.
func (m *Model) Complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	if err := ctx.Err(); err != nil {
		return llm.Response{}, err
	}
	response, err := m.next(request)(request)
	if err != nil {
		return llm.Response{}, err
	}
	if err := ctx.Err(); err != nil {
		return llm.Response{}, err
	}
	return m.fill(request, response), nil
}

func (m *Model) next(request llm.Request) Step {
	m.mu.Lock()
	defer m.mu.Unlock()
	request.Messages = slices.Clone(request.Messages)
	m.requests = append(m.requests, request)
	if err := llm.ValidateHistory(request.Messages); err != nil {
		return Fail(&llm.Error{Kind: llm.Invalid, Message: "llmtest: " + err.Error()})
	}
	if size, limit := llm.EstimateTokens(request), m.info.ContextWindow; limit > 0 && size > limit {
		message := fmt.Sprintf("llmtest: prompt is too long: %d tokens > %d", size, limit)
		return Fail(&llm.Error{Kind: llm.TooLong, Message: message})
	}
	if len(m.steps) > 0 {
		step := m.steps[0]
		m.steps = m.steps[1:]
		return step
	}
	if m.last != nil {
		return m.last
	}
	message := fmt.Sprintf("llmtest: the script has no step for request %d", len(m.requests))
	return Fail(&llm.Error{Kind: llm.Invalid, Message: message})
}

func (m *Model) fill(request llm.Request, response llm.Response) llm.Response {
	m.mu.Lock()
	defer m.mu.Unlock()
	response.Message.Role = llm.Assistant
	response.Message.Calls = m.identify(response.Message.Calls, request.Messages)
	response.Stop = cmp.Or(response.Stop, llm.StopComplete)
	response.Model = cmp.Or(response.Model, m.info.Name)
	if response.Usage == (llm.Usage{}) {
		response.Usage = llm.Usage{Input: llm.EstimateTokens(request), Output: response.Message.EstimateTokens()}
		if limit := request.OutputLimit(m.info); limit > 0 && response.Usage.Output > limit {
			truncate(&response, limit)
		}
	}
	response.Cost = cmp.Or(response.Cost, m.info.Price.Cost(response.Usage))
	return response
}

// identify numbers calls past those of the history, which another Model may
// have written before a resume.
func (m *Model) identify(calls []llm.Call, history []llm.Message) []llm.Call {
	for i := range history {
		for _, call := range history[i].Calls {
			if number, err := strconv.Atoi(strings.TrimPrefix(call.ID, "call_")); err == nil {
				m.calls = max(m.calls, number)
			}
		}
	}
	calls = slices.Clone(calls)
	for i := range calls {
		m.calls++
		calls[i].ID = cmp.Or(calls[i].ID, fmt.Sprintf("call_%d", m.calls))
	}
	return calls
}

// truncate keeps the share of the text and of each call's arguments that fits.
func truncate(response *llm.Response, limit int) {
	cut := func(text string) string {
		return strings.ToValidUTF8(text[:len(text)*limit/response.Usage.Output], "")
	}
	response.Message.Text = cut(response.Message.Text)
	for i, call := range response.Message.Calls {
		response.Message.Calls[i].Arguments = cut(call.Arguments)
	}
	response.Stop, response.Usage.Output = llm.StopTruncated, limit
}
