package server

import (
	"context"
	"net/http"
	"reflect"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/server/api"
)

// The bodies that are not JSON.
type (
	nothing struct{}
	file    struct{}
)

// route is served, and described in OpenAPI, from the same entry.
type route struct {
	pattern, name, summary string
	endpoint
}

type endpoint struct {
	handle  func(http.ResponseWriter, *http.Request) error
	in, out reflect.Type
	status  int
	query   string
	public  bool
}

func (s *Server) table() []route {
	const one = " /conversations/{id}"
	description := sync.OnceValues(func() (object, error) { return describe(s.table()) })
	return []route{
		{"POST /conversations", "create", "Create a conversation from a serialised agent.",
			call(s, http.StatusCreated, s.create)},
		{"GET /conversations", "list", "List the conversations, oldest first.", call(s, http.StatusOK, s.list)},
		{"GET" + one, "get", "Say where a conversation stands.",
			change(s, func(*hosted, context.Context, nothing) error { return nil })},
		{"DELETE" + one, "delete", "End a conversation, and remove its log and files.",
			call(s, http.StatusNoContent, s.delete)},
		{"POST" + one + "/messages", "send", "Add a message. During a run it is logged before the next step.",
			change(s, (*hosted).send)},
		{"POST" + one + "/run", "run", "Start a run, which goes on without the client.",
			on(s, http.StatusAccepted, (*hosted).start)},
		{"POST" + one + "/pause", "pause", "End the run after the model call or tool call under way.",
			change(s, (*hosted).pause)},
		{"POST" + one + "/cancel", "cancel", "End the run at once.", change(s, (*hosted).cancel)},
		{"POST" + one + "/confirm", "confirm", "Approve or reject the waiting call. Then run again.",
			change(s, (*hosted).confirm)},
		{"PUT" + one + "/policy", "setPolicy", "Replace the confirmation policy.", change(s, (*hosted).setPolicy)},
		{"POST" + one + "/secrets", "setSecrets", "Add, replace or withdraw secrets, which are kept in memory only.",
			change(s, func(h *hosted, _ context.Context, secrets api.Secrets) error { return h.setSecrets(secrets) })},
		{"GET" + one + "/events", "events", "Read up to 200 events.", call(s, http.StatusOK, s.page).taking("from")},
		{"GET" + one + "/stream", "stream",
			"WebSocket: one Event a text message, first those logged and then new ones.",
			raw[nothing, nothing](http.StatusSwitchingProtocols, s.stream).taking("from")},
		{"PUT" + one + "/files", "upload", "Write a file.",
			raw[file, nothing](http.StatusNoContent, s.upload).taking("path")},
		{"GET" + one + "/files", "download", "Read a file.",
			raw[nothing, file](http.StatusOK, s.download).taking("path")},
		{"GET" + one + "/workspace", "conversationWorkspace",
			"WebSocket: the conversation's workspace, for the Go client.",
			raw[nothing, nothing](http.StatusSwitchingProtocols, s.shareWorkspace)},
		{"GET /workspace", "workspace",
			"WebSocket: an empty workspace that lasts as long as the connection, for the Go client.",
			raw[nothing, nothing](http.StatusSwitchingProtocols, s.lendWorkspace)},
		{"GET /healthz", "health", "Answer while the server takes work.",
			call(s, http.StatusNoContent, func(*http.Request, nothing) (nothing, error) {
				return nothing{}, context.Cause(s.ctx)
			}).keyless()},
		{"GET /openapi.json", "openapi", "This description.",
			call(s, http.StatusOK, func(*http.Request, nothing) (object, error) { return description() }).keyless()},
	}
}

func (s *Server) mux() http.Handler {
	mux := http.NewServeMux()
	for _, route := range s.table() {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			var err error
			if !route.public {
				err = s.authorize(r)
			}
			if err == nil {
				err = route.handle(w, r)
			}
			if err != nil {
				s.fail(w, r, err)
			}
		})
	}
	return mux
}

func (e endpoint) taking(parameter string) endpoint {
	e.query = parameter
	return e
}

func (e endpoint) keyless() endpoint {
	e.public = true
	return e
}

func raw[In, Out any](status int, handle func(http.ResponseWriter, *http.Request) error) endpoint {
	return endpoint{handle: handle, in: reflect.TypeFor[In](), out: reflect.TypeFor[Out](), status: status}
}

// call is an endpoint that takes and returns JSON.
func call[In, Out any](s *Server, status int, do func(*http.Request, In) (Out, error)) endpoint {
	return raw[In, Out](status, func(w http.ResponseWriter, r *http.Request) error {
		var in In
		if _, empty := any(in).(nothing); !empty {
			if err := readJSON(w, r, s.config.Limits.Body, &in); err != nil {
				return err
			}
		}
		out, err := do(r, in)
		if err == nil && status == http.StatusNoContent {
			w.WriteHeader(status)
		} else if err == nil {
			writeJSON(w, status, out)
		}
		return err
	})
}

// on is a call on the conversation that the path names.
func on[In, Out any](s *Server, status int, do func(*hosted, context.Context, In) (Out, error)) endpoint {
	return call(s, status, func(r *http.Request, in In) (out Out, err error) {
		h, err := s.find(r)
		if err != nil {
			return out, err
		}
		return do(h, r.Context(), in)
	})
}

// change is a call that answers with the conversation as it stands afterwards.
func change[In any](s *Server, do func(*hosted, context.Context, In) error) endpoint {
	return on(s, http.StatusOK, func(h *hosted, ctx context.Context, in In) (api.Conversation, error) {
		if err := do(h, ctx, in); err != nil {
			return api.Conversation{}, err
		}
		return h.describe(ctx)
	})
}

// use holds parts of the conversation that the path names while do runs.
func (s *Server) use(r *http.Request, wanted need, do func(lease) error) error {
	h, err := s.find(r)
	if err != nil {
		return err
	}
	l, err := h.lease(r.Context(), wanted)
	if err != nil {
		return err
	}
	defer l.release()
	return do(l)
}
