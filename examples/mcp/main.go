// Mcp gives an agent the tools of an MCP server. It needs one on the PATH:
//
//	npm install -g @modelcontextprotocol/server-filesystem
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
)

// The options are the text of a .mcp.json file.
const servers = `{"mcpServers": {
	"files": {"command": "mcp-server-filesystem", "args": ["."], "tools": ["list_directory", "read_text_file"]}
}}`

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	spec := agentcore.Spec{Tools: []tool.Spec{{Name: "mcp", Options: json.RawMessage(servers)}}}
	state, err := agentcore.Ask(ctx, spec, "Say what this project does.")
	fmt.Println(state.Answer)
	return err
}
