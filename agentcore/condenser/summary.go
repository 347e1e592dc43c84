package condenser

import (
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/prompts"
)

const bytesPerToken = 3

// SummaryRequest asks for a summary of messages, which begin with the task.
// They go as plain text, so any model can answer and none can call a tool. A lean
// request quotes less of them, to save money.
func SummaryRequest(messages []llm.Message, info llm.Info, lean bool) llm.Request {
	budget := min(transcriptTokens, window(info)/2) * bytesPerToken
	if lean {
		budget /= 2
	}
	// The end of the first message holds the previous summary.
	task := text.Middle(messages[0].Text, budget/3)
	quoted := "Task: " + task + "\n" + transcript(messages[1:], budget-len(task))
	return llm.Request{
		Purpose:  llm.PurposeSummary,
		System:   prompts.Render("agent/summarize", nil),
		Messages: []llm.Message{{Role: llm.User, Text: quoted}},
		// The model's reasoning counts towards this too.
		MaxOutputTokens: min(4*summaryTokens, window(info)/4),
	}
}

// Outline stands in for a summary that the model failed to write. It keeps the
// earlier summary, which the new one replaces.
func Outline(earlier string, messages []llm.Message, info llm.Info) string {
	budget := min(summaryTokens, window(info)/16) * bytesPerToken
	return strings.TrimSpace(text.Middle(earlier, budget) + "\n" + transcript(messages[1:], budget))
}

// transcript gives every part of the messages an equal share of budget bytes.
func transcript(messages []llm.Message, budget int) string {
	var parts []string
	for _, message := range messages {
		for _, result := range message.Results {
			parts = append(parts, "Result: "+result.Text)
		}
		if message.Text != "" {
			parts = append(parts, fmt.Sprintf("The %s: %s", message.Role, message.Text))
		}
		for _, call := range message.Calls {
			parts = append(parts, fmt.Sprintf("Call: %s %s", call.Name, call.Arguments))
		}
	}
	return text.Middle(strings.Join(text.Share(parts, budget-len(parts), 80), "\n"), budget)
}
