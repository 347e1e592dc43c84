package remote

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/libp2p/go-yamux/v5"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// Start implements workspace.Workspace.
func (c *Client) Start(ctx context.Context, command workspace.Command) (workspace.Process, error) {
	stream, answer, _, err := c.open(ctx, request{Op: opStart, Command: command}, nil, 0)
	if err != nil {
		return nil, err
	}
	return &process{stream: stream, client: c, id: answer.Process}, nil
}

// process is the client's view of a program. Its stream carries input and
// output; waiting and killing take streams of their own, which full buffers
// cannot hold up.
type process struct {
	stream *yamux.Stream
	client *Client
	id     uint32
	once   sync.Once
	closed atomic.Bool
	last   workspace.Result // set by Close
}

func (p *process) Read(b []byte) (int, error) {
	n, err := p.stream.Read(b)
	if err != nil && p.closed.Load() {
		err = io.EOF
	}
	return n, err
}

func (p *process) Write(b []byte) (int, error) { return p.stream.Write(b) }

func (p *process) CloseWrite() error { return p.stream.CloseWrite() }

func (p *process) Wait(ctx context.Context) (workspace.Result, error) {
	result, err := p.control(ctx, opWait)
	if errors.Is(err, fs.ErrClosed) { // the server has forgotten it, so Close knows the end
		err = p.Close()
		result = p.last
	}
	return result, err
}

func (p *process) Close() (err error) {
	p.once.Do(func() {
		ctx, cancel := context.WithTimeout(context.Background(), answerGrace)
		defer cancel()
		p.last, err = p.control(ctx, opKill)
		p.closed.Store(true)
		_ = p.stream.Reset()
		if p.client.session.IsClosed() {
			p.last.ExitCode, err = -1, nil
		}
	})
	return err
}

func (p *process) control(ctx context.Context, op operation) (workspace.Result, error) {
	answer, err := p.client.call(ctx, request{Op: op, Process: p.id}, nil, workspace.DefaultMaxOutput)
	return answer.Result, err
}

// served is the server's view of a program.
type served struct {
	workspace.Process
	keep func() bool // stops the end of the session from closing it
}

func (s *server) start(ctx context.Context, stream *yamux.Stream, command workspace.Command) {
	program, err := s.ws.Start(ctx, command)
	if err != nil {
		refuse(stream, err)
		return
	}
	id := stream.StreamID()
	s.processes.Store(id, served{program, context.AfterFunc(ctx, func() { program.Close() })})
	abandon := func() { _, _ = s.control(ctx, request{Op: opKill, Process: id}) }
	if err := send(stream, reply{Process: id}, nil); err != nil {
		abandon()
		return
	}
	go func() {
		_, _ = io.Copy(stream, program)
		_ = stream.CloseWrite()
	}()
	_, _ = io.Copy(program, stream)
	// A program may close its input and live on. Only a reset abandons it.
	if _, err := io.Copy(io.Discard, stream); err != nil {
		abandon()
		return
	}
	_ = program.CloseWrite()
}

func (s *server) control(ctx context.Context, req request) (workspace.Result, error) {
	found, ok := s.processes.Load(req.Process)
	if !ok {
		return workspace.Result{}, fs.ErrClosed
	}
	program := found.(served)
	if req.Op == opKill {
		defer s.processes.Delete(req.Process)
		program.keep()
		if err := program.Close(); err != nil {
			return workspace.Result{}, err
		}
	}
	return program.Wait(ctx)
}
