package agentcore

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/delegate"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/prompts"
)

// What the names of tools and secrets are made of.
const (
	digits      = "0123456789"
	letters     = "_ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	maxToolName = 64
)

// toolbox holds one conversation's tools, in the order that the model sees them.
type toolbox struct {
	tools []tool.Tool
	names []string
	// leftOut says what the factories did without.
	leftOut []error
	// named holds the text of each note on what is left out.
	named sync.Map
}

func (t *toolbox) build(ctx context.Context, agent *Agent, env tool.Env, spawn delegate.Spawn) error {
	env.LeftOut = func(problem error) { t.leftOut = append(t.leftOut, problem) }
	for _, spec := range agent.spec.Tools {
		factory := agent.factories[spec.Name]
		if factory == nil { // only delegate has none, since it needs the conversation
			factory = tool.Single(func(tool.Env) tool.Tool { return delegate.New(agent.spec.SubAgents, spawn) })
		}
		built, err := factory(ctx, env, spec.Options)
		if err != nil {
			return fmt.Errorf("the %s tool: %w", spec.Name, err)
		}
		t.tools = append(t.tools, built...)
	}
	t.tools = append(t.tools, agent.spec.Skills.Tools(env)...)
	for _, definition := range t.definitions() {
		if slices.Contains(t.names, definition.Name) {
			return fmt.Errorf("two tools are named %q", definition.Name)
		}
		if !validToolName(definition.Name) {
			return fmt.Errorf(
				"providers refuse the tool name %q: use up to %d letters, digits, underscores and hyphens",
				definition.Name, maxToolName)
		}
		t.names = append(t.names, definition.Name)
	}
	return nil
}

func validToolName(name string) bool {
	return name != "" && len(name) <= maxToolName && strings.Trim(name, letters+digits+"-") == ""
}

func (t *toolbox) definitions() []llm.ToolDefinition {
	var definitions []llm.ToolDefinition
	for _, each := range t.tools {
		definitions = append(definitions, each.Definition())
	}
	return definitions
}

func (t *toolbox) closers() []io.Closer {
	var closers []io.Closer
	for _, each := range t.tools {
		if closer, ok := each.(io.Closer); ok {
			closers = append(closers, closer)
		}
	}
	return closers
}

// bind turns a bad call into an invocation, of no tool, that only says what is wrong.
func (t *toolbox) bind(call llm.Call) tool.Invocation {
	index := slices.Index(t.names, call.Name)
	if index < 0 {
		return feedback(prompts.Render("agent/unknown-tool", map[string]any{"Name": call.Name, "Tools": t.names}))
	}
	invocation, err := t.tools[index].Bind(call.Arguments)
	if err != nil {
		return feedback(err.Error())
	}
	invocation.Action.Tool = call.Name
	return invocation
}

func feedback(text string) tool.Invocation {
	return tool.Invocation{ReadOnly: true, Execute: func(context.Context) (tool.Observation, error) {
		return tool.Observation{Text: text, IsError: true}, nil
	}}
}

// sameJSON compares values as the log stores them, where a schema's spacing is lost.
func sameJSON(a, b any) bool {
	first, _ := json.Marshal(a) // a value that does not encode fails when it is logged
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}
