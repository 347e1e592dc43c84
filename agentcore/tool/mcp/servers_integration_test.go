//go:build integration

package mcp_test

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/mcp"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tooltest"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

func installed(name string) string {
	return filepath.Join(os.Getenv("RESOLVER_TEST_TOOLS"), "node_modules", ".bin", name)
}

func checkEverything(t *testing.T, tools map[string]tool.Tool) {
	tooltest.Succeeds(t, tools["demo_echo"], args{"message": "héllo"}, "héllo")
	tooltest.Succeeds(t, tools["demo_get-sum"], args{"a": 20, "b": 22}, "42")
	tooltest.Succeeds(t, tools["demo_get-resource-links"], args{"count": 1}, "[resource ")
	if images := tooltest.Succeeds(t, tools["demo_get-tiny-image"], args{}, "[image]").Images; len(images) != 1 {
		t.Errorf("got %d images", len(images))
	}
	if _, err := tools["demo_get-sum"].Bind(`{"a":"one"}`); err == nil {
		t.Error("wrong arguments were accepted")
	}
}

func TestEverythingOverStdio(t *testing.T) {
	t.Parallel()
	tools := connect(t, sandboxed(t), mcp.Server{Command: installed("mcp-server-everything"), Env: map[string]string{"GIVEN": "${KEY}"}, Timeout: 15})
	checkEverything(t, tools)
	tooltest.Succeeds(t, tools["demo_get-env"], args{}, `"GIVEN": "<secret-hidden>"`)
	tooltest.Fails(t, tools["demo_trigger-long-running-operation"], args{"duration": 300, "steps": 1}, "no answer within 15s")
	tooltest.Succeeds(t, tools["demo_echo"], args{"message": "still there"}, "still there")
}

func TestEverythingOverHTTP(t *testing.T) {
	t.Parallel()
	env := sandboxed(t)
	// The server has no setting for its address, and does not say which free port it got.
	const loopbackOnly = `const {Server} = require("net"), {listen} = Server.prototype;
Server.prototype.listen = function (/** @type {string} */ _, /** @type {unknown[]} */ ...rest) {
  this.once("listening", () => console.log("port=" + this.address().port));
  return listen.call(this, 0, "127.0.0.1", ...rest);
}`
	if err := env.Workspace.WriteFile(t.Context(), "loopback.cjs", []byte(loopbackOnly)); err != nil {
		t.Fatal(err)
	}
	server, err := env.Workspace.Start(t.Context(), workspace.Command{
		Args: []string{installed("mcp-server-everything"), "streamableHttp"}, Env: []string{"NODE_OPTIONS=--require ./loopback.cjs"},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(2*time.Minute, func() { server.Close() }).Stop()
	for lines := bufio.NewScanner(server); lines.Scan(); {
		if port, ok := strings.CutPrefix(lines.Text(), "port="); ok {
			checkEverything(t, connect(t, env, mcp.Server{URL: "http://localhost:" + port + "/mcp"}))
			return
		}
	}
	t.Fatal("the server did not listen")
}

func TestFilesystem(t *testing.T) {
	t.Parallel()
	env := sandboxed(t)
	tools := connect(t, env, mcp.Server{Command: installed("mcp-server-filesystem"), Args: []string{"."}, Tools: []string{"write_file", "read_text_file"}})
	path := env.Workspace.Root() + "/note"
	if len(tools) != 2 || tooltest.Bind(t, tools["demo_write_file"], args{"path": path, "content": ""}).ReadOnly {
		t.Fatalf("got %d tools, or writing counts as read-only", len(tools))
	}
	tooltest.Succeeds(t, tools["demo_write_file"], args{"path": path, "content": "kept"}, "note")
	tooltest.Succeeds(t, tools["demo_read_text_file"], args{"path": path}, "kept")
	tooltest.Fails(t, tools["demo_read_text_file"], args{"path": path + "-missing"}, "ENOENT")
}
