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

	"golang.org/x/sync/errgroup"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
)

// Factory connects to the servers of a Config, all at once, and returns their
// tools, named server_tool, in a stable order. If one server fails, all do.
func Factory(ctx context.Context, env tool.Env, options json.RawMessage) ([]tool.Tool, error) {
	servers, err := parseConfig(options)
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(servers))
	connections := make([]*connection, len(names))
	group, starting := errgroup.WithContext(ctx)
	for i, name := range names {
		group.Go(func() (err error) {
			secrets := expander{secrets: env.Secrets}
			server, err := secrets.server(starting, servers[name])
			if err == nil {
				connections[i], err = connect(starting, env, server)
			}
			if err != nil {
				return fmt.Errorf("MCP server %s: %s", name, secrets.conceal(err.Error()))
			}
			return nil
		})
	}
	err = errors.Join(group.Wait(), ctx.Err())
	var tools []tool.Tool
	taken := map[string]bool{}
	for i, c := range connections {
		if c != nil && (err != nil || len(c.tools) == 0) {
			c.close()
		} else if c != nil {
			for _, remote := range c.tools {
				tools = append(tools, newTool(c, remote, uniqueName(names[i], remote.Name, taken)))
			}
		}
	}
	return tools, err
}

// parseConfig is lenient within a server, where other clients have keys of their own.
func parseConfig(options json.RawMessage) (map[string]Server, error) {
	var file struct {
		Schema  string                     `json:"$schema"`
		Servers map[string]json.RawMessage `json:"mcpServers"`
	}
	if err := tool.DecodeOptions(options, &file); err != nil {
		return nil, fmt.Errorf(`%w; expected {"mcpServers": {...}}`, err)
	}
	servers := map[string]Server{}
	for name, text := range file.Servers {
		var server Server
		err := json.Unmarshal(text, &server)
		if err == nil && !server.Disabled {
			servers[name], err = server, server.validate()
		}
		if err != nil {
			return nil, fmt.Errorf("MCP server %s: %w", name, err)
		}
	}
	return servers, nil
}
