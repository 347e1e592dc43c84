package wire

import (
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// leastOutput is kept for the reply when the prompt nearly fills the window.
const leastOutput = 1024

// prepare returns a copy of the request that any adapter can send as it is. A
// history that grows keeps its prepared prefix, which caches and signed
// reasoning depend on.
func (m *Model) prepare(request llm.Request) Request {
	messages := slices.Clone(request.Messages)
	restart := m.fitImages(messages)
	for i := range messages {
		message := &messages[i]
		if native := message.Native; native != nil {
			own := native.Model == m.Author
			if own && native.Restart {
				restart = max(restart, i)
			}
			if !own || len(native.Data) == 0 || string(native.Data) == "null" {
				message.Native = nil
			}
		}
		if len(message.Calls)+len(message.Results)+len(message.Images) == 0 && Blank(message.Text) {
			message.Text, message.Native = "(empty)", nil
		}
	}
	dropNatives(messages[:restart])
	request.Messages = messages

	request.Tools = slices.Clone(request.Tools)
	for i, tool := range request.Tools {
		if len(tool.Schema) == 0 {
			request.Tools[i].Schema = []byte(`{"type":"object","properties":{}}`)
		}
	}
	// Some servers refuse a limit that does not fit beside the prompt.
	room := max(m.Facts.ContextWindow-promptTokens(request), leastOutput, m.Facts.MaxOutputTokens/4)
	request.MaxOutputTokens = min(request.OutputLimit(m.Facts), room)
	return Request{Request: request, Effort: m.effortFor(request), Sampling: m.Sampling}
}

func (m *Model) effortFor(request llm.Request) string {
	switch {
	case m.effortRefused.Load():
		return ""
	case isSideCall(request):
		return m.SideEffort
	}
	return m.Effort
}

// promptTokens errs high, by counting reasoning that is sent back by its bytes.
func promptTokens(request llm.Request) int {
	tokens := llm.EstimateTokens(request)
	for _, message := range request.Messages {
		tokens += messageTokens(message) - message.EstimateTokens()
	}
	return tokens
}

// messageTokens takes the larger size, since a Native may repeat the message.
func messageTokens(message llm.Message) int {
	if message.Native == nil {
		return message.EstimateTokens()
	}
	return max(message.EstimateTokens(), llm.Message{Text: string(message.Native.Data)}.EstimateTokens())
}

func hasNatives(messages []llm.Message) bool {
	return slices.ContainsFunc(messages, func(message llm.Message) bool { return message.Native != nil })
}

func dropNatives(messages []llm.Message) {
	for i := range messages {
		messages[i].Native = nil
	}
}
