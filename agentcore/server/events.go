package server

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/server/api"
)

const (
	pageSize = 200
	// readerPatience is how long a reader may take over one event or one ping.
	readerPatience = time.Minute
	pingInterval   = 20 * time.Second
)

func offset(r *http.Request, log *event.Log) (int, error) {
	text := r.URL.Query().Get("from")
	if text == "" {
		return 0, nil
	}
	from, err := strconv.Atoi(text)
	if total := len(log.Since(0)); err != nil || from < 0 || from > total {
		return 0, refuse(api.Invalid, "from must be a number from 0 to %d, the length of the log", total)
	}
	return from, nil
}

func (s *Server) page(r *http.Request, _ nothing) (page api.Page, err error) {
	err = s.use(r, needLog, func(l lease) error {
		from, err := offset(r, l.log)
		events := l.log.Since(from)
		first := append([]event.Event{}, events[:min(len(events), pageSize)]...)
		page = api.Page{Events: first, Total: from + len(events)}
		return err
	})
	return page, err
}

func (s *Server) stream(w http.ResponseWriter, r *http.Request) error {
	if !s.streams.take() {
		return refuse(api.Full, "the server has its limit of %d streams open: close one", cap(s.streams))
	}
	defer s.streams.free()
	return s.use(r, needLog, func(l lease) error {
		from, err := offset(r, l.log)
		if err != nil {
			return err
		}
		return overSocket(w, r, func(socket *websocket.Conn) { relay(socket.CloseRead(l.ctx), socket, l.log, from) })
	})
}

// relay reads the log at the reader's pace. The log only rings a bell, so no
// reader can hold it up, and nothing is queued or dropped.
func relay(ctx context.Context, socket *websocket.Conn, log *event.Log, next int) {
	bell, cancel := log.Bell()
	defer cancel()
	patiently := func(do func(context.Context) error) bool {
		ctx, cancel := context.WithTimeout(ctx, readerPatience)
		defer cancel()
		return do(ctx) == nil
	}
	for alive := true; alive; {
		for _, e := range log.Since(next) {
			if !patiently(func(ctx context.Context) error { return wsjson.Write(ctx, socket, e) }) {
				return
			}
			next++
		}
		select {
		case <-bell:
		case <-time.After(pingInterval):
			alive = patiently(socket.Ping)
		case <-ctx.Done():
			return
		}
	}
}

func overSocket(w http.ResponseWriter, r *http.Request, talk func(*websocket.Conn)) error {
	if r.Header.Get("Sec-WebSocket-Key") == "" {
		return refuse(api.Invalid, "this is a WebSocket: connect with a WebSocket client")
	}
	if socket, err := websocket.Accept(w, r, nil); err == nil { // otherwise Accept has answered
		talk(socket)
		_ = socket.CloseNow()
	}
	return nil
}
