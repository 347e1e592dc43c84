package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/libp2p/go-yamux/v5"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const (
	// answerGrace is how long the server may take to report what is already due.
	answerGrace = 30 * time.Second
	// cancelGrace is how long a cancelled command may take to end.
	cancelGrace = 2 * time.Second
	// outputSlack leaves room for a note that a workspace adds to full output.
	outputSlack = 4 << 10
)

// ErrLost means that the other side is gone or no longer keeps to the protocol.
var ErrLost = errors.New("the connection to the workspace is lost")

// Client is a workspace at the other end of a stream.
type Client struct {
	session *yamux.Session
	root    string
	closed  atomic.Bool
}

var _ workspace.Workspace = (*Client)(nil)

// Connect speaks to Serve. The client owns the stream, whose Close must
// interrupt its Read and Write. The context bounds only the first exchange.
func Connect(ctx context.Context, stream io.ReadWriteCloser) (*Client, error) {
	session, err := yamux.Client(transport{stream}, sessionConfig(0), nil)
	if err != nil {
		return nil, errors.Join(err, stream.Close())
	}
	c := &Client{session: session}
	answer, err := c.call(ctx, request{Op: opRoot}, nil, 0)
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	c.root = answer.Path
	return c, nil
}

// Root implements workspace.Workspace.
func (c *Client) Root() string { return c.root }

// Close ends the stream, which stops the programs that this client is running.
func (c *Client) Close() error {
	c.closed.Store(true)
	return c.session.Close()
}

// Run implements workspace.Workspace.
func (c *Client) Run(ctx context.Context, command workspace.Command) (workspace.Result, error) {
	if command.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, command.Timeout+answerGrace)
		defer cancel()
	}
	limit := command.MaxOutput
	if limit <= 0 {
		limit = workspace.DefaultMaxOutput
	}
	input := command.Stdin
	command.Stdin = nil
	answer, err := c.call(ctx, request{Op: opRun, Command: command}, input, min(limit, maxData)+outputSlack)
	return answer.Result, err
}

// call makes a request that has one answer.
func (c *Client) call(ctx context.Context, req request, data []byte, outputLimit int) (reply, error) {
	stream, answer, output, err := c.open(ctx, req, data, outputLimit)
	if err == nil {
		stream.Close()
	}
	answer.Result.Output = output
	answer.Result.Cut = min(max(answer.Result.Cut, 0), len(output))
	answer.Result.Omitted = max(answer.Result.Omitted, 0)
	return answer, err
}

// open makes a request and reads its first answer. The stream is left open
// unless there is an error.
func (c *Client) open(
	ctx context.Context, req request, data []byte, dataLimit int,
) (*yamux.Stream, reply, []byte, error) {
	if len(data) > maxData {
		return nil, reply{}, nil, fmt.Errorf("%d bytes are over the limit of %d for one call", len(data), maxData)
	}
	if err := ctx.Err(); err != nil {
		return nil, reply{}, nil, err
	}
	if c.closed.Load() {
		return nil, reply{}, nil, workspace.ErrClosed
	}
	stream, err := c.session.OpenStream(ctx)
	if err != nil {
		return nil, reply{}, nil, lost(ctx, err)
	}
	sent := context.AfterFunc(ctx, func() { _ = stream.Reset() })
	if err := send(stream, req, data); !sent() || err != nil {
		_ = stream.Reset()
		return nil, reply{}, nil, lost(ctx, err)
	}
	read := next
	if req.Op == opRun {
		read = lastWords
	}
	answer, data, err := read(ctx, stream, dataLimit)
	return stream, answer, data, err
}

// lastWords is next for a command. When ctx ends, the server gets a moment to
// kill the command and send its output so far.
func lastWords(ctx context.Context, stream *yamux.Stream, dataLimit int) (reply, []byte, error) {
	defer context.AfterFunc(ctx, func() {
		_ = stream.CloseWrite()
		_ = stream.SetReadDeadline(time.Now().Add(cancelGrace))
	})()
	answer, data, err := next(context.WithoutCancel(ctx), stream, dataLimit)
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return answer, data, err
}

// next reads an answer, and resets the stream if it is an error.
func next(ctx context.Context, stream *yamux.Stream, dataLimit int) (reply, []byte, error) {
	defer context.AfterFunc(ctx, func() { _ = stream.Reset() })()
	var answer reply
	data, err := receive(stream, &answer, maxReply, dataLimit)
	switch {
	case err != nil:
		answer, data, err = reply{}, nil, lost(ctx, err)
	case answer.Failure != nil:
		err = answer.Failure
	default:
		return answer, data, nil
	}
	_ = stream.Reset()
	return answer, data, err
}

func lost(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// The cause is only quoted: an io.EOF in it must not look like the end of a file.
	return fmt.Errorf("%w: %s", ErrLost, cause.Error())
}
