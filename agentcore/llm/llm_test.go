package llm_test

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

func TestValidateHistory(t *testing.T) {
	user := llm.Message{Role: llm.User, Text: "hi"}
	calls := func(ids ...string) llm.Message {
		message := llm.Message{Role: llm.Assistant}
		for _, id := range ids {
			message.Calls = append(message.Calls, llm.Call{ID: id, Name: "bash"})
		}
		return message
	}
	results := func(ids ...string) llm.Message {
		message := llm.Message{Role: llm.User}
		for _, id := range ids {
			message.Results = append(message.Results, llm.Result{CallID: id})
		}
		return message
	}
	for want, history := range map[string][]llm.Message{
		"":                   {user, user, calls("a", "b"), results("b", "a"), user},
		"start and end":      {user, calls()},
		"b has no result":    {user, calls("a", "b"), results("a", "a")},
		"a has no result":    {user, calls("a"), user, results("a")},
		"1 results answer 0": {results("a")},
		"an id of its own":   {user, calls("a", "a"), results("a", "a")},
		"unknown role":       {user, {Role: "system"}, user},
	} {
		err := llm.ValidateHistory(history)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEstimateTokensCountsEveryPart(t *testing.T) {
	text := strings.Repeat("word ", 1000) // a thousand tokens or so
	for name, request := range map[string]llm.Request{
		"system": {System: text},
		"tool":   {Tools: []llm.ToolDefinition{{Description: text}}},
		"text":   {Messages: []llm.Message{{Text: text}}},
		"call":   {Messages: []llm.Message{{Calls: []llm.Call{{Arguments: text}}}}},
		"result": {Messages: []llm.Message{{Results: []llm.Result{{Text: text}}}}},
		"image":  {Messages: []llm.Message{{Results: []llm.Result{{Images: make([]llm.Image, 1)}}}}},
	} {
		if got := llm.EstimateTokens(request); got < 1250 || got > 2000 {
			t.Errorf("%s: %d tokens", name, got)
		}
	}
}

func TestALongPromptMakesTheWholeRequestDearer(t *testing.T) {
	price := llm.Price{Input: 2, CacheRead: 1, Output: 10, LongPrompt: 1e6}
	at, past := llm.Usage{Input: 1e6, Output: 1e6}, llm.Usage{Input: 1e6, CacheRead: 1e6, Output: 1e6}
	if price.Cost(at) != 12 || price.Cost(past) != 21 {
		t.Errorf("got $%v at the limit and $%v past it", price.Cost(at), price.Cost(past))
	}
}
