package llmtest_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
)

func ask(text string) llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: llm.User, Text: text}}}
}

func Example() {
	model := llmtest.New(llmtest.Together(
		llmtest.Say("Looking."),
		llmtest.Call("read", map[string]string{"path": "a.go"}),
		llmtest.Call("bash", `{"command":"ls"}`),
	))
	response, _ := model.Complete(context.Background(), ask("Fix it."))
	fmt.Println(response.Message.Text, response.Message.Calls)
	// Output: Looking. [{call_1 read {"path":"a.go"}} {call_2 bash {"command":"ls"}}]
}

func TestRefusalsUseNoStep(t *testing.T) {
	model := llmtest.New(llmtest.Say("hi")).WithInfo(llm.Info{ContextWindow: 100, Price: llm.Price{Input: 1}})
	for kind, request := range map[llm.ErrorKind]llm.Request{llm.Invalid: {}, llm.TooLong: ask(strings.Repeat("x", 999))} {
		if _, err := model.Complete(t.Context(), request); llm.KindOf(err) != kind {
			t.Errorf("got %v, want %s", err, kind)
		}
	}
	if response, err := model.Complete(t.Context(), ask("hello")); err != nil || response.Message.Text != "hi" || response.Cost <= 0 {
		t.Errorf("got %+v, %v", response, err)
	}
	if _, err := model.Complete(t.Context(), ask("more")); err == nil || len(model.Requests()) != 4 || model.Remaining() != 0 {
		t.Errorf("past the end: %v after %d requests", err, len(model.Requests()))
	}
}

func TestOutputLimitTruncates(t *testing.T) {
	request := ask("hello")
	request.MaxOutputTokens = 10
	response, err := llmtest.New().ThenAlways(llmtest.Say(strings.Repeat("é", 300))).Complete(t.Context(), request)
	if err != nil || response.Stop != llm.StopTruncated || response.Usage.Output != 10 || len(response.Message.Text) > 30 {
		t.Errorf("got %+v, %v", response, err)
	}
}

func TestIDsContinueAfterAResume(t *testing.T) {
	request := ask("hello")
	request.Messages = append(request.Messages,
		llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "call_1", Name: "ls"}}},
		llm.Message{Role: llm.User, Results: []llm.Result{{CallID: "call_1"}}})
	response, err := llmtest.New(llmtest.Call("ls", nil)).Complete(t.Context(), request)
	if err != nil || response.Message.Calls[0].ID != "call_2" {
		t.Errorf("got %+v, %v", response, err)
	}
}
