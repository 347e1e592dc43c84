//go:build integration && linux

package builtin_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/browser"
	"github.com/issueresolver/issue-resolver/agentcore/tool/builtin"
	"github.com/issueresolver/issue-resolver/agentcore/tool/mcp"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tooltest"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/egress"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
)

func TestTheToolsWorkTogetherInASandbox(t *testing.T) {
	modules := filepath.Join(os.Getenv("RESOLVER_TEST_TOOLS"), "node_modules")
	w, err := sandbox.Open(t.Context(), sandbox.Config{
		Kind: sandbox.Namespaces, Dir: t.TempDir(), ScratchDir: t.TempDir(), Mounts: []string{modules},
		Network: egress.Config{Env: []string{}, Home: t.TempDir()},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	build := func(factory string, options any, name string) tool.Tool {
		encoded, _ := json.Marshal(options)
		tools, err := builtin.Factories()[factory](t.Context(), tool.Env{Workspace: w, Secrets: secret.NewRegistry()}, encoded)
		if err != nil {
			t.Fatal(err)
		}
		tooltest.CloseAfter(t, tools...)
		return tools[slices.IndexFunc(tools, func(each tool.Tool) bool { return each.Definition().Name == name })]
	}
	plain := func(name string) tool.Tool { return build(name, nil, name) }

	tooltest.Succeeds(t, plain("write"), args{"path": "draft.html", "content": "<h1>Helo</h1>\n"}, "Wrote")
	tooltest.Succeeds(t, plain("apply_patch"), args{
		"input": "*** Begin Patch\n*** Update File: draft.html\n*** Move to: index.html\n-<h1>Helo</h1>\n+<h1>Hello</h1>\n*** End Patch",
	}, "Changed")
	tooltest.Succeeds(t, plain("grep"), args{"pattern": "Hello"}, "index.html:1:")
	tooltest.Succeeds(t, plain("read"), args{"path": "."}, "index.html")
	tooltest.Succeeds(t, plain("bash"), args{"command": "seq 300000; echo FAIL here; seq 300000"}, "FAIL here")

	const serve = `node -e 'http.createServer((_, out) => out.end(fs.readFileSync("index.html"))).listen(8000, "127.0.0.1", () => process.stdout.write("ready "))'`
	tooltest.Succeeds(t, plain("process"), args{"action": "start", "command": serve, "wait": 60}, "ready")
	tooltest.Succeeds(t, build("browser", browser.Options{NoSandbox: true}, "browser"), args{"action": "navigate", "url": "http://localhost:8000"}, "\nHello")

	servers := mcp.Config{Servers: map[string]mcp.Server{"fs": {Command: modules + "/.bin/mcp-server-filesystem", Args: []string{"."}}}}
	tooltest.Succeeds(t, build("mcp", servers, "fs_read_text_file"), args{"path": w.Root() + "/index.html"}, "Hello")
}
