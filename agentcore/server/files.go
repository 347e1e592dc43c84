package server

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/coder/websocket"

	"github.com/issueresolver/issue-resolver/agentcore/server/api"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/remote"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
)

// useFile goes through the sandbox, so that no link leads to a file of the host.
func (s *Server) useFile(r *http.Request, do func(l lease, path string) error) error {
	path := r.URL.Query().Get("path")
	if path == "" {
		return refuse(api.Invalid, "name the file with ?path=")
	}
	return s.use(r, needSandbox, func(l lease) error { return blame(api.Invalid, do(l, path)) })
}

func (s *Server) upload(w http.ResponseWriter, r *http.Request) error {
	data, err := readBody(w, r, s.config.Limits.Upload)
	if err != nil {
		return err
	}
	if err := s.useFile(r, func(l lease, path string) error { return l.box.WriteFile(l.ctx, path, data) }); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *Server) download(w http.ResponseWriter, r *http.Request) error {
	return s.useFile(r, func(l lease, path string) error {
		file, err := l.box.Open(l.ctx, path)
		if err != nil {
			return err
		}
		defer file.Close()
		controller := http.NewResponseController(w)
		_ = controller.SetWriteDeadline(time.Now().Add(transferTimeout))
		defer context.AfterFunc(l.ctx, func() { _ = controller.SetWriteDeadline(time.Now()) })()
		w.Header().Set("Content-Type", binaryType)
		if _, err := io.Copy(w, file); err != nil {
			panic(http.ErrAbortHandler) // half a file must not look like a whole one
		}
		return nil
	})
}

func (s *Server) shareWorkspace(w http.ResponseWriter, r *http.Request) error {
	return s.use(r, needSandbox, func(l lease) error { return serveWorkspace(l.ctx, w, r, l.box) })
}

// lendWorkspace serves an empty sandbox that lasts as long as the connection.
func (s *Server) lendWorkspace(w http.ResponseWriter, r *http.Request) error {
	s.mu.Lock()
	err := context.Cause(s.ctx)
	if err == nil {
		s.background.Add(1)
		defer s.background.Done()
	}
	s.mu.Unlock()
	if err != nil {
		return err
	}
	ctx, cancel := within(r.Context(), s.ctx)
	defer cancel()
	dir, err := os.MkdirTemp(s.store.scratch(), "workspace")
	if err != nil {
		return err
	}
	defer func() { _ = sandbox.RemoveAll(dir) }() // the next start removes what is left
	box, err := s.openSandbox(ctx, dir)
	if err != nil {
		return err
	}
	defer func() {
		if err := s.closeSandbox(box); err != nil {
			slog.Warn("closing a workspace", "error", err)
		}
	}()
	return serveWorkspace(ctx, w, r, box)
}

func serveWorkspace(ctx context.Context, w http.ResponseWriter, r *http.Request, box workspace.Workspace) error {
	return overSocket(w, r, func(socket *websocket.Conn) {
		stream := websocket.NetConn(ctx, socket, websocket.MessageBinary)
		_ = remote.Serve(ctx, stream, box) // it ends when the client leaves
	})
}
