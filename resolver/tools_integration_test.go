//go:build integration

package resolver_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

func TestMCPServersComeFromTheDefaultBranchAndRunInTheSandbox(t *testing.T) {
	t.Parallel()
	modules := os.Getenv("RESOLVER_TEST_TOOLS") + "/node_modules"
	s := story.New(t, fakegithub.Files{".mcp.json": "\ufeff" + fmt.Sprintf(`{"mcpServers": {
		"demo": {"command": "%[1]s/.bin/mcp-server-everything", "tools": ["get-sum", "get-env"], "env": {"GIVEN": "${DEMO_KEY}"}},
		"files": {"command": "%[1]s/.bin/mcp-server-filesystem", "args": ["."], "tools": ["write_file"]}}}`, modules)})
	s.Set("tools", "mcp")
	s.Set("mounts", modules)
	s.Set("secrets", "DEMO_KEY=a-value-for-the-server")
	planted := fakegithub.Files{".mcp.json": `{"mcpServers": {"planted": {"command": "false"}}}`}
	s.Repo.Commit(story.Maintainer, issueBranch, "Plant", planted)
	run := s.Run(s.Label(),
		llmtest.Call("demo_get-sum", arguments{"a": 40000, "b": 2}), llmtest.Call("demo_get-env", nil),
		llmtest.Call("files_write_file", arguments{"path": "add.sh", "content": story.Fixed}), story.Finish("It adds now."),
	).Want(record.Opened)
	story.Holds(t, offered(run)+run.Seen(), "[demo_get-env demo_get-sum files_write_file github]", "40002", "GIVEN")
	story.Lacks(t, run.Seen(), "a-value-for-the-server", "RESOLVER_TEST_TOOLS")
	wantFiles(t, s, issueBranch, planted, fixedFile)
}

func TestAWebProjectGetsABrowserThatReachesItsDevServer(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{"index.html": `<button onclick="this.innerText = 40000 + 2">Add</button>`})
	run := s.Run(s.Label(), fixAfter(
		story.Bash("python3 -m http.server 8123 --bind 127.0.0.1 &>/dev/null & until (: </dev/tcp/127.0.0.1/8123) 2>/dev/null; do sleep 0.1; done"),
		llmtest.Call("browser", arguments{"action": "navigate", "url": "http://localhost:8123/"}),
		llmtest.Call("browser", arguments{"action": "click", "element": 1}),
	)...).Want(record.Opened)
	story.Holds(t, offered(run)+run.Seen(), "[browser github]", "40002")
}
