package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/libp2p/go-yamux/v5"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const (
	maxCalls  = 4096
	chunkSize = 256 << 10
)

// Accepter is a workspace that hands over the connections which its programs
// make to some ports. Client.Listen receives them.
type Accepter interface {
	Accept(ctx context.Context, port int) (net.Conn, error)
}

// Serve answers one client until the stream or ctx ends, and closes the stream.
// What that client started is then stopped; the workspace stays open.
func Serve(ctx context.Context, stream io.ReadWriteCloser, ws workspace.Workspace) error {
	session, err := yamux.Server(transport{stream}, sessionConfig(maxCalls), nil)
	if err != nil {
		return errors.Join(err, stream.Close())
	}
	defer session.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { session.Close() })

	s := &server{ws: ws}
	for {
		call, err := session.AcceptStream()
		if errors.Is(err, io.EOF) || ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			return err
		}
		go s.answer(ctx, call)
	}
}

type server struct {
	ws        workspace.Workspace
	processes sync.Map // by the number of the stream that started them
}

func (s *server) answer(ctx context.Context, stream *yamux.Stream) {
	var req request
	data, err := receive(stream, &req, maxRequest, maxData)
	if err != nil {
		refuse(stream, err)
		return
	}
	switch req.Op {
	case opStart:
		s.start(ctx, stream, req.Command)
	case opDial:
		peer, err := s.ws.Dial(ctx, req.Port)
		relay(stream, peer, err)
	case opAccept:
		peer, err := s.accept(ctx, req.Port)
		relay(stream, peer, err)
	default:
		s.call(ctx, stream, req, data)
	}
}

// call answers a request after which the client sends nothing, so that the
// next thing heard from it means that it has stopped waiting.
func (s *server) call(ctx context.Context, stream *yamux.Stream, req request, data []byte) {
	defer func() { _ = stream.CloseWrite() }()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, stream)
		cancel()
	}()
	answer, err := s.perform(ctx, stream, req, data)
	answer.Failure = newFailure(err)
	output := answer.Result.Output
	answer.Result.Output = nil
	_ = send(stream, answer, output)
}

func (s *server) perform(ctx context.Context, w io.Writer, req request, data []byte) (answer reply, err error) {
	switch req.Op {
	case opRoot:
		answer.Path = s.ws.Root()
	case opRun:
		req.Command.Stdin = data
		answer.Result, err = s.ws.Run(ctx, req.Command)
	case opWait, opKill:
		answer.Result, err = s.control(ctx, req)
	case opOpen:
		err = s.sendFile(ctx, w, req.Path)
	case opWrite:
		err = s.ws.WriteFile(ctx, req.Path, data)
	case opStat:
		answer.Entries = make([]workspace.FileInfo, 1)
		answer.Entries[0], err = s.ws.Stat(ctx, req.Path)
	case opReadDir:
		answer.Entries, err = s.ws.ReadDir(ctx, req.Path)
		for err == nil && len(answer.Entries) > entryBatch {
			err = send(w, reply{Entries: answer.Entries[:entryBatch], More: true}, nil)
			answer.Entries = answer.Entries[entryBatch:]
		}
	default:
		err = fmt.Errorf("operation %d: %w", req.Op, errors.ErrUnsupported)
	}
	return answer, err
}

func (s *server) sendFile(ctx context.Context, w io.Writer, path string) error {
	file, err := s.ws.Open(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := send(w, reply{More: true}, nil); err != nil {
		return err
	}
	_, err = io.Copy(chunkWriter{w}, file)
	return err
}

// chunkWriter frames content, so that a failed read is not taken for the end.
type chunkWriter struct{ w io.Writer }

func (c chunkWriter) Write(p []byte) (int, error) {
	for sent := 0; sent < len(p); sent += chunkSize {
		if err := send(c.w, reply{More: true}, p[sent:min(sent+chunkSize, len(p))]); err != nil {
			return sent, err
		}
	}
	return len(p), nil
}

func (s *server) accept(ctx context.Context, port int) (net.Conn, error) {
	accepter, ok := s.ws.(Accepter)
	if !ok {
		return nil, fmt.Errorf("listening in this workspace: %w", errors.ErrUnsupported)
	}
	return accepter.Accept(ctx, port)
}

func relay(stream *yamux.Stream, peer net.Conn, err error) {
	if err != nil {
		refuse(stream, err)
		return
	}
	_ = send(stream, reply{}, nil) // Join notices a broken stream
	Join(newConn(stream, func() {}), peer)
}

func refuse(stream *yamux.Stream, err error) {
	_ = send(stream, reply{Failure: newFailure(err)}, nil)
	stream.Close()
}
