// Package mcp offers the tools of Model Context Protocol servers as native
// ones. A stdio server runs in the workspace, and an HTTP server is reached by
// the workspace's own network.
package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
)

// Factory connects to the servers of a Config, all at once, and returns their
// tools, named server_tool, in a stable order. It tells env.LeftOut of each
// server and tool that cannot be used, and goes on without it.
func Factory(ctx context.Context, env tool.Env, encoded json.RawMessage) ([]tool.Tool, error) {
	var given options
	if err := tool.DecodeOptions(encoded, &given); err != nil {
		return nil, fmt.Errorf(`%w; expected {"mcpServers": {...}}`, err)
	}
	names := slices.Sorted(maps.Keys(given.Servers))
	connections := make([]*connection, len(names))
	failures := make([]error, len(names))
	var starting sync.WaitGroup
	for i, name := range names {
		starting.Go(func() { connections[i], failures[i] = start(ctx, env, given.Servers[name]) })
	}
	starting.Wait()

	var problems []error
	if given.Problem != "" {
		problems = append(problems, errors.New(given.Problem))
	}
	var tools []tool.Tool
	taken := map[string]bool{}
	for i, name := range names {
		if failures[i] != nil {
			problems = append(problems, fmt.Errorf("MCP server %s: %w", name, failures[i]))
		}
		if c := connections[i]; c != nil {
			tools = append(tools, c.offer(name, taken)...)
			if len(c.missing) > 0 {
				missing := strings.Join(c.missing, ", ")
				problems = append(problems, fmt.Errorf("MCP server %s: it has no tool %s", name, missing))
			}
		}
	}
	err := ctx.Err()
	if err == nil {
		err = env.DoWithout(problems...)
	}
	if err != nil {
		closeAll(connections)
		return nil, err
	}
	return tools, nil
}

// start returns no connection to a server that is disabled. It ignores unknown
// keys, since other clients have their own.
func start(ctx context.Context, env tool.Env, encoded json.RawMessage) (*connection, error) {
	var server Server
	if err := json.Unmarshal(encoded, &server); err != nil {
		return nil, err
	}
	if server.Disabled {
		return nil, nil
	}
	if err := server.validate(); err != nil {
		return nil, err
	}
	variables := expander{env: env}
	server, err := variables.server(ctx, server)
	if err != nil {
		return nil, err
	}
	c, err := connect(ctx, env, server)
	if err != nil {
		return nil, errors.New(variables.conceal(err.Error()))
	}
	return c, nil
}

// offer returns a server's tools, which then own the connection.
func (c *connection) offer(server string, taken map[string]bool) (tools []tool.Tool) {
	for _, remote := range c.tools {
		tools = append(tools, newTool(c, remote, uniqueName(server, remote.Name, taken)))
	}
	if len(tools) == 0 {
		c.close()
	}
	return tools
}

func closeAll(connections []*connection) {
	for _, c := range connections {
		if c != nil {
			c.close()
		}
	}
}
