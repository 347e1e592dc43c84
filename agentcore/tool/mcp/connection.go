package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const (
	maxTools = 1000
	// farewell is the time that a server gets to end by itself.
	farewell = time.Second
)

// connection is a session with one server.
type connection struct {
	env     tool.Env
	timeout time.Duration
	session *sdk.ClientSession
	tools   []*sdk.Tool
	process workspace.Process // of a stdio server
	release func()            // ends the transport by force
	once    sync.Once
}

func connect(ctx context.Context, env tool.Env, server Server) (*connection, error) {
	c := &connection{env: env, timeout: server.timeout()}
	transport, err := c.open(ctx, server)
	if err != nil {
		return nil, err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "agentcore", Version: "1"}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	c.session, err = within(ctx, c.timeout, func(ctx context.Context) (*sdk.ClientSession, error) {
		return client.Connect(ctx, transport, nil)
	})
	if err == nil {
		session := c.session
		c.tools, err = within(ctx, c.timeout, func(ctx context.Context) ([]*sdk.Tool, error) {
			return listTools(ctx, session, server.Tools)
		})
	}
	if err != nil {
		err = c.explain(ctx, err)
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *connection) open(ctx context.Context, server Server) (sdk.Transport, error) {
	if server.URL != "" {
		client, err := httpClient(ctx, c.env.Workspace, server)
		if err != nil {
			return nil, err
		}
		c.release = client.CloseIdleConnections
		return &sdk.StreamableClientTransport{Endpoint: server.URL, HTTPClient: client, DisableStandaloneSSE: true}, nil
	}
	command := workspace.Command{Args: append([]string{server.Command}, server.Args...), Dir: server.Dir}
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		command.Env = append(command.Env, name+"="+server.Env[name])
	}
	process, err := c.env.Workspace.Start(ctx, command)
	if err != nil {
		return nil, err
	}
	c.process, c.release = process, func() { process.Close() }
	return &sdk.IOTransport{Reader: io.NopCloser(process), Writer: input{process}}, nil
}

// input closes only a process's input, which asks a server to end.
type input struct{ workspace.Process }

func (i input) Close() error { return i.CloseWrite() }

func listTools(ctx context.Context, session *sdk.ClientSession, wanted []string) ([]*sdk.Tool, error) {
	if capabilities := session.InitializeResult().Capabilities; capabilities == nil || capabilities.Tools == nil {
		return nil, nil
	}
	all := map[string]*sdk.Tool{}
	for remote, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		if all[remote.Name] = remote; len(all) > maxTools {
			return nil, fmt.Errorf("it has more than %d tools", maxTools)
		}
	}
	names := slices.Sorted(maps.Keys(all))
	if len(wanted) == 0 || slices.Contains(wanted, "*") {
		wanted = names
	}
	var tools []*sdk.Tool
	for _, name := range slices.Compact(slices.Sorted(slices.Values(wanted))) {
		if all[name] == nil {
			return nil, fmt.Errorf("it has no tool %s, only %s", name, strings.Join(names, ", "))
		}
		tools = append(tools, all[name])
	}
	return tools, nil
}

// within returns on time even if call is stuck writing to a server that does not read.
func within[T any](ctx context.Context, timeout time.Duration, call func(context.Context) (T, error)) (value T, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %v", timeout))
	defer cancel()
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = call(ctx)
		done <- err
	}()
	select {
	case err := <-done:
		if err == nil || ctx.Err() == nil {
			return result, err
		}
	case <-ctx.Done():
	}
	return value, context.Cause(ctx)
}

// explain adds the last words of a server that has died.
func (c *connection) explain(ctx context.Context, err error) error {
	if c.process == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, farewell)
	defer cancel()
	result, waitErr := c.process.Wait(ctx)
	if waitErr != nil {
		return err
	}
	last := output.Text(string(result.Output), "", output.Options{Limit: 4000, Secrets: c.env.Secrets})
	return errors.Join(err, fmt.Errorf("the server ended with exit code %d: %s", result.ExitCode, last))
}

func (c *connection) close() {
	c.once.Do(func() {
		defer c.release()
		if c.session == nil {
			return
		}
		_, _ = within(context.Background(), farewell, func(ctx context.Context) (workspace.Result, error) {
			if err := c.session.Close(); err != nil || c.process == nil {
				return workspace.Result{}, err
			}
			return c.process.Wait(ctx)
		})
	})
}
