package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/mcp"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tooltest"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/workspacetest"
)

type args = tooltest.Arguments

const key = "made-up-key"

// confined hides DialAddress, as a sandbox does.
type confined struct{ workspace.Workspace }

func sandboxed(t *testing.T, options ...workspace.LocalOption) tool.Env {
	secrets := secret.NewRegistry()
	secrets.Set("KEY", key)
	return tool.Env{Workspace: confined{workspacetest.Local(t, options...)}, Secrets: secrets}
}

func tryConnect(t *testing.T, env tool.Env, server mcp.Server) (map[string]tool.Tool, error) {
	options, err := json.Marshal(mcp.Config{Servers: map[string]mcp.Server{"demo": server}})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // the tools must outlive the context that made them
	tools, err := mcp.Factory(ctx, env, options)
	tooltest.CloseAfter(t, tools...)
	byName := map[string]tool.Tool{}
	for _, each := range tools {
		byName[each.Definition().Name] = each
	}
	return byName, err
}

func connect(t *testing.T, env tool.Env, server mcp.Server) map[string]tool.Tool {
	t.Helper()
	tools, err := tryConnect(t, env, server)
	if err != nil {
		t.Fatal(err)
	}
	return tools
}

// serve starts a server that wants the key, and calls seen with each request.
func serve(t *testing.T, seen func(*http.Request)) string {
	type repeat struct {
		Text  string `json:"text"`
		Times int    `json:"times"`
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "demo"}, nil)
	for _, name := range []string{"say.it", "say_it", strings.Repeat("long", 30)} {
		sdk.AddTool(server, &sdk.Tool{Name: name, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}},
			func(_ context.Context, _ *sdk.CallToolRequest, r repeat) (*sdk.CallToolResult, any, error) {
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: strings.Repeat(r.Text, r.Times)}}}, nil, nil
			})
	}
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{DisableLocalhostProtection: true})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if seen(r); r.Header.Get("Authorization") != "Bearer "+key {
			http.Error(w, "no key", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	return web.URL
}

func authorised(url string) mcp.Server {
	return mcp.Server{URL: url, Headers: map[string]string{"Authorization": "${SCHEME:-Bearer} ${KEY}"}}
}

func TestToolsBehaveAsNativeOnes(t *testing.T) {
	t.Parallel()
	tools := connect(t, sandboxed(t), authorised(serve(t, func(*http.Request) {})))
	for name := range tools {
		if len(tools) != 3 || len(name) > 64 || strings.Contains(name, ".") {
			t.Errorf("%d tools, one named %s", len(tools), name)
		}
	}
	say := tools["demo_say_it"]
	tooltest.Succeeds(t, say, args{"text": "ab", "times": 2}, "abab")
	tooltest.Succeeds(t, say, args{"text": "line\n", "times": 50_000}, "[full output: /")
	if call := tooltest.Bind(t, say, args{"text": "", "times": 1}); !call.ReadOnly || call.Action.Tool != "demo_say_it" {
		t.Errorf("got %+v", call)
	}
	if _, err := say.Bind(`{"text":"a"}`); err == nil || !strings.Contains(err.Error(), "times") {
		t.Errorf("got %v", err)
	}
}

func TestAnotherHostIsReachedOnlyThroughTheWorkspacesProxy(t *testing.T) {
	t.Parallel()
	var host atomic.Value
	proxy := serve(t, func(r *http.Request) { host.Store(r.URL.Host) })
	server := authorised("http://mcp.invalid/mcp")
	tools := connect(t, sandboxed(t, workspace.WithEnv([]string{"http_proxy=" + proxy})), server)
	tooltest.Succeeds(t, tools["demo_say_it"], args{"text": "a", "times": 3}, "aaa")
	if host.Load() != "mcp.invalid" {
		t.Errorf("the proxy was asked for %v", host.Load())
	}
	if _, err := tryConnect(t, sandboxed(t, workspace.WithEnv(nil)), server); err == nil || !strings.Contains(err.Error(), "has no proxy") {
		t.Errorf("without a proxy: %v", err)
	}
}

func TestAServerThatCannotBeUsedSaysWhy(t *testing.T) {
	t.Parallel()
	elsewhere := serve(t, func(*http.Request) { t.Error("the redirect was followed") })
	redirect := httptest.NewServer(http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect))
	t.Cleanup(redirect.Close)
	picky := authorised(serve(t, func(*http.Request) {}))
	picky.Tools = []string{"absent"}
	for want, server := range map[string]mcp.Server{
		"give either command or url":           {},
		`type "sse" is not supported`:          {Type: "sse", URL: elsewhere},
		"no secret named OTHER":                {Command: "true", Args: []string{"${OTHER}"}},
		"absent is not on the workspace":       {Command: "absent"},
		"exit code 3: bad key <secret-hidden>": {Command: "sh", Args: []string{"-c", "echo bad key $K >&2; exit 3"}, Env: map[string]string{"K": "${KEY}"}},
		"no answer within 1s":                  {Command: "sleep", Args: []string{"300"}, Timeout: 1},
		"the server redirects to":              authorised(redirect.URL + "/?key=${KEY}"),
		"it has no tool absent":                picky,
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			var err error
			env := sandboxed(t)
			env.LeftOut = func(problem error) { err = problem }
			connect(t, env, server)
			if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "MCP server demo: ") || strings.Contains(err.Error(), key) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func load(t *testing.T, env tool.Env, file string) (tools []tool.Tool, leftOut string) {
	t.Helper()
	env.LeftOut = func(problem error) { leftOut += problem.Error() + "\n" }
	spec := mcp.Load(fstest.MapFS{mcp.File: {Data: []byte(file)}})
	tools, err := mcp.Factory(t.Context(), env, spec.Options)
	if err != nil {
		t.Fatal(err)
	}
	tooltest.CloseAfter(t, tools...)
	return tools, leftOut
}

func TestTheUsableServersLoadBesideTheOthers(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"mcpServers", "servers"} {
		tools, leftOut := load(t, sandboxed(t), fmt.Sprintf("\ufeff"+`{"inputs": [], %q: {
			"absent": {"command": "absent"}, "odd": {"command": ["a"]}, "off": {"disabled": true},
			"good": {"url": %q, "headers": {"Authorization": "Bearer ${KEY}"}, "tools": ["say_it", "gone"]}}}`,
			key, serve(t, func(*http.Request) {})))
		if len(tools) != 1 || strings.Count(leftOut, "\n") != 3 || !strings.Contains(leftOut, "good: it has no tool gone") {
			t.Fatalf("got %d tools, and without:\n%s", len(tools), leftOut)
		}
		tooltest.Succeeds(t, tools[0], args{"text": "ab", "times": 2}, "abab")
	}
}

func TestTwoVariablesArePathsInTheWorkspace(t *testing.T) {
	t.Setenv("OF_THE_PROCESS", "not for a server")
	env := sandboxed(t, workspace.WithEnv([]string{"HOME=/inside", "PATH=" + os.Getenv("PATH")}))
	_, leftOut := load(t, env, `{"mcpServers": {
		"a": {"command": "sh", "cwd": "${CLAUDE_PROJECT_DIR}",
			"args": ["-c", "echo $0 $1 $CLAUDE_PROJECT_DIR >&2", "${HOME}/x", "${CLAUDE_PROJECT_DIR:-.}/y"]},
		"b": {"command": "echo", "args": ["${OF_THE_PROCESS}"]}}}`)
	paths := fmt.Sprintf("/inside/x %s/y %[1]s\n", env.Workspace.Root())
	if !strings.Contains(leftOut, paths) || !strings.Contains(leftOut, "no secret named OF_THE_PROCESS") {
		t.Errorf("got %s", leftOut)
	}
}

func TestAChoiceAtTheRootOfASchemaBecomesOneObject(t *testing.T) {
	t.Parallel()
	const defs = `"$defs":{"Name":{"allOf":[{"$ref":"#/$defs/Name"}],"properties":{"name":{"type":"string"}},"required":["name"]}}`
	for _, c := range []struct{ schema, want, description, refused string }{
		{
			`{"type":"object","oneOf":[{"properties":{"by":{"const":"id"},"id":{"type":"integer"}},"required":["id"]},
				{"properties":{"by":{"const":"url"},"url":{"type":"string"}},"required":["by","url"]}]}`,
			`{"properties":{"by":{"anyOf":[{"const":"id"},{"const":"url"}]},"id":{"type":"integer"},"url":{"type":"string"}},"type":"object"}`,
			"Finds.\nGive id, or by and url.", `{}`,
		},
		{
			`{"type":"object","allOf":[{"properties":{"a":{}},"required":["a"]}],"not":{"required":["b"]}}`,
			`{"properties":{"a":{}},"required":["a"],"type":"object"}`, "Finds.", `{"a":1,"b":1}`,
		},
		{
			`{"type":"object","$ref":"#/$defs/Name",` + defs + `}`,
			`{` + defs + `,"properties":{"name":{"type":"string"}},"required":["name"],"type":"object"}`, "Finds.", `[]`,
		},
	} {
		server := sdk.NewServer(&sdk.Implementation{Name: "demo"}, nil)
		server.AddTool(&sdk.Tool{Name: "find", Description: "Finds.", InputSchema: json.RawMessage(c.schema)}, nil)
		web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
		t.Cleanup(web.Close)
		find := connect(t, sandboxed(t), mcp.Server{URL: web.URL})["demo_find"]
		if got := find.Definition(); string(got.Schema) != c.want || got.Description != c.description {
			t.Errorf("got %s, described as %q", got.Schema, got.Description)
		}
		if _, err := find.Bind(c.refused); err == nil {
			t.Errorf("%s lets %s through", c.schema, c.refused)
		}
	}
}
