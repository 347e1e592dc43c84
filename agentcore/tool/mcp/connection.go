package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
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
	missing []string          // the wanted tools that the server lacks
	process workspace.Process // of a stdio server
	release func()            // ends the transport by force
	calls   sync.WaitGroup    // those that outlive their deadline end with the transport
	once    sync.Once
}

func connect(ctx context.Context, env tool.Env, server Server) (*connection, error) {
	c := &connection{env: env, timeout: server.timeout()}
	transport, err := c.open(ctx, server)
	if err != nil {
		return nil, err
	}
	if err := c.greet(ctx, transport, server.Tools); err != nil {
		err = c.explain(ctx, err)
		c.close()
		return nil, err
	}
	return c, nil
}

// greet opens the session and asks for the wanted tools.
func (c *connection) greet(ctx context.Context, transport sdk.Transport, wanted []string) (err error) {
	identity := &sdk.Implementation{Name: "agentcore", Version: "1"}
	client := sdk.NewClient(identity, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	c.session, err = within(ctx, &c.calls, c.timeout, func(ctx context.Context) (*sdk.ClientSession, error) {
		return client.Connect(ctx, transport, nil)
	})
	if err != nil {
		return err
	}
	all, err := within(ctx, &c.calls, c.timeout, c.listTools)
	if err != nil {
		return err
	}
	if len(wanted) == 0 || slices.Contains(wanted, "*") {
		wanted = slices.Collect(maps.Keys(all))
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(wanted))) {
		if all[name] == nil {
			c.missing = append(c.missing, name)
		} else {
			c.tools = append(c.tools, all[name])
		}
	}
	return nil
}

func (c *connection) open(ctx context.Context, server Server) (sdk.Transport, error) {
	if server.URL != "" {
		client, release, err := httpClient(ctx, c.env.Workspace, server)
		if err != nil {
			return nil, err
		}
		c.release = release
		return &sdk.StreamableClientTransport{
			Endpoint: server.URL, HTTPClient: client, DisableStandaloneSSE: true,
		}, nil
	}
	command := workspace.Command{
		Args: append([]string{server.Command}, server.Args...),
		Dir:  server.Dir,
		Env:  []string{rootVariable + "=" + c.env.Workspace.Root()},
	}
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		command.Env = append(command.Env, name+"="+server.Env[name])
	}
	process, err := c.env.Workspace.Start(ctx, command)
	if err != nil {
		return nil, err
	}
	c.process = process
	c.release = func() { process.Close() }
	return &sdk.IOTransport{Reader: io.NopCloser(process), Writer: input{process}}, nil
}

// input closes only a process's input, which asks a server to end.
type input struct{ workspace.Process }

func (i input) Close() error { return i.CloseWrite() }

func (c *connection) listTools(ctx context.Context) (map[string]*sdk.Tool, error) {
	if capabilities := c.session.InitializeResult().Capabilities; capabilities == nil || capabilities.Tools == nil {
		return nil, nil
	}
	all := map[string]*sdk.Tool{}
	for remote, err := range c.session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		if len(all) == maxTools {
			return nil, fmt.Errorf("it has more than %d tools", maxTools)
		}
		all[remote.Name] = remote
	}
	return all, nil
}

// within returns on time even if call is stuck writing to a server that does
// not read. The call is then left to calls.
func within[T any](
	ctx context.Context, calls *sync.WaitGroup, timeout time.Duration, call func(context.Context) (T, error),
) (value T, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %v", timeout))
	defer cancel()
	var result T
	done := make(chan error, 1)
	calls.Go(func() {
		var err error
		result, err = call(ctx)
		done <- err
	})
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
		if c.session != nil {
			_, _ = within(context.Background(), &c.calls, farewell, c.leave) // a server that stays is ended by force
		}
		c.release()
		c.calls.Wait()
	})
}

// leave ends the session, and waits for a stdio server to end by itself.
func (c *connection) leave(ctx context.Context) (workspace.Result, error) {
	if err := c.session.Close(); err != nil || c.process == nil {
		return workspace.Result{}, err
	}
	return c.process.Wait(ctx)
}
