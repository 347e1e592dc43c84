package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
	"github.com/issueresolver/issue-resolver/agentcore/tool/picture"
)

const maxName, maxImages = 64, 10

// uniqueName returns a name that every provider accepts.
func uniqueName(server, remote string, taken map[string]bool) string {
	name := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, server+"_"+remote)
	if name[0] <= '9' { // Gemini refuses a leading digit or dash
		name = "_" + name
	}
	if len(name) > maxName || taken[name] {
		sum := sha256.Sum256([]byte(server + "\x00" + remote))
		name = fmt.Sprintf("%.*s_%x", maxName-9, name, sum[:4])
	}
	taken[name] = true
	return name
}

type remoteTool struct {
	connection *connection
	remote     *sdk.Tool
	definition llm.ToolDefinition
	schema     func() (*jsonschema.Resolved, error)
}

func newTool(c *connection, remote *sdk.Tool, name string) tool.Tool {
	given, _ := remote.InputSchema.(object)
	schema := object{"type": "object"}
	maps.Copy(schema, given)
	plain, forms := plainSchema(schema)
	definition := llm.ToolDefinition{Name: name, Description: remote.Description}
	if len(forms) > 0 {
		definition.Description += "\nGive " + strings.Join(forms, ", or ") + "."
	}
	// Both came from JSON, so they encode.
	definition.Schema, _ = json.Marshal(plain)
	whole, _ := json.Marshal(schema)
	return &remoteTool{
		connection: c,
		remote:     remote,
		definition: definition,
		schema:     sync.OnceValues(func() (*jsonschema.Resolved, error) { return resolve(whole) }),
	}
}

// resolve fails for a schema that cannot be checked here safely: the validator
// knows two drafts, and would follow a server's circular references for ever.
func resolve(text []byte) (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(text, &schema); err != nil {
		return nil, err
	}
	switch schema.Schema {
	case "", "http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema":
		if !strings.Contains(string(text), `"$ref"`) && !strings.Contains(string(text), `"$dynamicRef"`) {
			return schema.Resolve(nil)
		}
	}
	return nil, errors.ErrUnsupported
}

func (t *remoteTool) Definition() llm.ToolDefinition { return t.definition }

func (t *remoteTool) Bind(text string) (tool.Invocation, error) {
	arguments := json.RawMessage(cmp.Or(strings.TrimSpace(text), "{}"))
	var decoded object
	if err := json.Unmarshal(arguments, &decoded); err != nil {
		return tool.Invocation{}, fmt.Errorf("the arguments are not a JSON object: %w", err)
	}
	if schema, err := t.schema(); err == nil { // otherwise the server checks them
		if err := schema.Validate(decoded); err != nil {
			return tool.Invocation{}, err
		}
	}
	root := t.connection.env.Workspace.Root()
	return tool.Invocation{
		Action:   security.Action{Tool: t.definition.Name, Root: root, Dir: root},
		ReadOnly: t.remote.Annotations != nil && t.remote.Annotations.ReadOnlyHint,
		Execute:  func(ctx context.Context) (tool.Observation, error) { return t.call(ctx, arguments) },
	}, nil
}

func (t *remoteTool) call(ctx context.Context, arguments json.RawMessage) (tool.Observation, error) {
	c := t.connection
	result, err := within(ctx, &c.calls, c.timeout, func(ctx context.Context) (*sdk.CallToolResult, error) {
		return c.session.CallTool(ctx, &sdk.CallToolParams{Name: t.remote.Name, Arguments: arguments})
	})
	if err != nil {
		return tool.Failure(ctx, c.explain(ctx, err))
	}
	observation := observe(result)
	shaping := output.Options{Verbatim: true, Limit: output.FileLimit, Secrets: c.env.Secrets}
	observation.Text = output.Saving(ctx, c.env.Workspace, observation.Text, shaping)
	return observation, nil
}

// Close ends the session that the tool shares with the others of its server.
func (t *remoteTool) Close() error {
	t.connection.close()
	return nil
}

func observe(result *sdk.CallToolResult) tool.Observation {
	observation := tool.Observation{IsError: result.IsError}
	var parts []string
	for _, content := range result.Content {
		parts = append(parts, render(content, &observation))
	}
	if len(parts) == 0 && result.StructuredContent != nil {
		encoded, _ := json.Marshal(result.StructuredContent) // it came from JSON
		parts = append(parts, string(encoded))
	}
	observation.Text = cmp.Or(strings.Join(parts, "\n"), "(no output)")
	return observation
}

// render returns content as text, and adds an image to the observation.
func render(content sdk.Content, observation *tool.Observation) string {
	switch content := content.(type) {
	case *sdk.TextContent:
		return content.Text
	case *sdk.ImageContent:
		if len(observation.Images) == maxImages {
			return "[one image too many]"
		}
		image, err := picture.Fit(content.Data)
		if err != nil {
			return fmt.Sprintf("[an image was left out: %v]", err)
		}
		observation.Images = append(observation.Images, image)
		return "[image]"
	case *sdk.ResourceLink:
		return fmt.Sprintf("[resource %s: %s]", content.Name, content.URI)
	case *sdk.EmbeddedResource:
		if content.Resource != nil {
			return cmp.Or(content.Resource.Text, fmt.Sprintf("[binary resource %s]", content.Resource.URI))
		}
	}
	return "[content of a kind that cannot be shown]"
}
