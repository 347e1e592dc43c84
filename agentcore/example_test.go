package agentcore_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/delegate"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/hook"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/skill"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
)

// The examples use scripted models. A program names a real one in Spec.Model.
// must panics on an error, and repeat is a step that says what it was last told.

func repeat(request llm.Request) (llm.Response, error) {
	last := request.Messages[len(request.Messages)-1]
	for _, result := range last.Results {
		last.Text += result.Text
	}
	return llmtest.Say(last.Text)(request)
}

func ExampleAsk() {
	model := llmtest.New(llmtest.Call("bash", `{"command": "expr 6 + 36"}`), repeat)
	state, err := agentcore.Ask(context.Background(), agentcore.Spec{}, "Add 6 and 36.", agentcore.WithModel(model))
	fmt.Println(state.Status, err, state.Answer)
	// Output: finished <nil> 42
}

func ExampleWithTool() {
	type arguments struct {
		Text string `json:"text"`
	}
	shout := tool.New("shout", "Say it in capitals.", func(_ context.Context, a arguments) (tool.Observation, error) {
		return tool.Observation{Text: strings.ToUpper(a.Text)}, nil
	})
	model := llmtest.New(llmtest.Call("shout", arguments{"hello"}), repeat)
	state := must(agentcore.Ask(context.Background(), agentcore.Spec{}, "Greet me.", agentcore.WithModel(model), agentcore.WithTool(shout)))
	fmt.Println(state.Answer)
	// Output: HELLO
}

func ExampleConversation_Approve() {
	ctx := context.Background()
	model := llmtest.New(llmtest.Call("bash", `{"command": "echo approved"}`), repeat)
	agent := must(agentcore.NewAgent(agentcore.Spec{Policy: security.Always()}, agentcore.WithModel(model)))
	conversation := must(agentcore.NewConversation(ctx, agent))
	defer conversation.Close()

	state := must(conversation.Ask(ctx, "Run something."))
	fmt.Println(state.Status, state.Pending[0].Arguments)
	if conversation.Approve() == nil {
		fmt.Println(must(conversation.Run(ctx)).Answer)
	}
	// Output:
	// waiting_for_confirmation {"command": "echo approved"}
	// approved
}

func ExampleWithLog() {
	ctx, folder := context.Background(), must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(folder)
	agent := must(agentcore.NewAgent(agentcore.Spec{}, agentcore.WithModel(llmtest.New().ThenAlways(repeat))))
	for _, message := range []string{"Before the restart.", "After it."} {
		log := must(event.OpenFile(filepath.Join(folder, "events.jsonl")))
		conversation := must(agentcore.NewConversation(ctx, agent, agentcore.WithLog(log)))
		state := must(conversation.Ask(ctx, message))
		fmt.Println(state.Steps, state.Answer)
		conversation.Close()
		log.Close()
	}
	// Output:
	// 1 Before the restart.
	// 2 After it.
}

func ExampleWithInterceptor() {
	guard := intercept.Func(func(_ context.Context, moment intercept.Moment) (verdict intercept.Verdict, _ error) {
		if moment.Point == intercept.BeforeTool && len(moment.Action.Writes) > 0 {
			verdict.Block = &intercept.Block{By: "freeze", Reason: "No changes today."}
		}
		return verdict, nil
	})
	model := llmtest.New(llmtest.Call("write", `{"path": "a.txt", "content": "a"}`), repeat)
	state := must(agentcore.Ask(context.Background(), agentcore.Spec{}, "Write a file.", agentcore.WithModel(model), agentcore.WithInterceptor(guard)))
	fmt.Println(state.Answer)
	// Output: Refused and not run (freeze). No changes today.
}

func ExampleSpec_skillsAndHooks() {
	project := fstest.MapFS{ // or os.DirFS
		".openhands/microagents/sql.md": {Data: []byte("---\ntriggers: [database]\n---\nNever edit an old migration.")},
		".openhands/hooks.json":         {Data: []byte(`{"session_start": [{"hooks": [{"command": "echo The tests are green."}]}]}`)},
	}
	skills, problems := skill.Load(project)
	spec := agentcore.Spec{Skills: skills, Hooks: must(hook.Load(project))}
	state := must(agentcore.Ask(context.Background(), spec, "Add a column to the database.", agentcore.WithModel(llmtest.New(repeat))))
	fmt.Println(problems)
	fmt.Println(state.Answer)
	// Output:
	// []
	// <hook event="SessionStart">
	// The tests are green.
	// </hook>
	//
	// <project_instructions from="sql">
	// Never edit an old migration.
	// </project_instructions>
	//
	// Add a column to the database.
}

func ExampleSpec_subAgents() {
	spec := agentcore.Spec{Tools: append(agentcore.DefaultTools(), tool.Spec{Name: delegate.Name})}
	model := llmtest.New(llmtest.Call("delegate", `{"tasks": [{"task": "Find the loop."}]}`), llmtest.Say("It is in loop.go."), repeat)
	state := must(agentcore.Ask(context.Background(), spec, "Explain the loop.", agentcore.WithModel(model)))
	fmt.Println(state.Steps, state.Answer)
	// Output:
	// 3 <report agent="explorer" id="agent-1">
	// It is in loop.go.
	// </report>
}
