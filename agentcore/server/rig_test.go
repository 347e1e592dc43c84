package server_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/server"
	"github.com/issueresolver/issue-resolver/agentcore/server/api"
	"github.com/issueresolver/issue-resolver/agentcore/server/client"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
)

const key = "made-up-server-key-71c0"

// rig is a server that can restart at one address. Its client's traffic is
// checked against the description that the server gives of itself.
type rig struct {
	client.Server
	t           testing.TB
	config      server.Config
	current     atomic.Pointer[server.Server]
	connections sync.Map
}

func newRig(t testing.TB, model llm.Model, changes ...func(*server.Config)) *rig {
	r := &rig{t: t, config: server.Config{Key: key, Dir: t.TempDir(), Sandbox: func(string) sandbox.Config { return sandbox.Config{Kind: kind} }}}
	if model != nil {
		r.config.Options = []agentcore.Option{agentcore.WithModel(model)}
	}
	for _, change := range changes {
		change(&r.config)
	}
	r.start()
	web := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) { r.current.Load().ServeHTTP(w, request) }))
	web.Config.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateHijacked {
			r.connections.Store(conn, nil)
		}
	}
	web.Start()
	t.Cleanup(func() {
		must(t, r.current.Load().Close())
		web.Close()
	})
	r.Server = client.Server{URL: web.URL, Key: key, Transport: validating{t, loadContract(t, r.current.Load()), web.Client().Transport}}
	return r
}

func (r *rig) start() {
	started, err := server.New(r.config)
	must(r.t, err)
	r.current.Store(started)
}

func (r *rig) restart() {
	must(r.t, r.current.Load().Close())
	r.start()
}

// cutSockets breaks every WebSocket, as a network would.
func (r *rig) cutSockets() (cut int) {
	for conn := range r.connections.Range {
		r.connections.Delete(conn)
		conn.(net.Conn).Close()
		cut++
	}
	return cut
}

func (r *rig) converse(spec agentcore.Spec) *client.Conversation {
	r.t.Helper()
	c, err := r.NewConversation(r.t.Context(), spec)
	must(r.t, err)
	r.t.Cleanup(func() { c.Close() })
	return c
}

// request is a call as curl would make it. It returns the body, and the code of a failure.
func (r *rig) request(method, path, authorization, body string) (string, api.Code) {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.URL+path, strings.NewReader(body))
	must(r.t, err)
	request.Header = http.Header{"Authorization": {authorization}, "Content-Type": {"application/json"}}
	response, err := r.Transport.RoundTrip(request)
	must(r.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(r.t, err)
	var failure api.Error
	_ = json.Unmarshal(data, &failure)
	return string(data), failure.Code
}

type contract struct {
	*openapi3.T
	routers.Router
}

var contracts struct {
	sync.Once
	contract
}

func loadContract(t testing.TB, s *server.Server) contract {
	contracts.Do(func() {
		served := httptest.NewRecorder()
		s.ServeHTTP(served, httptest.NewRequest(http.MethodGet, "/openapi.json", nil))
		document, err := openapi3.NewLoader().LoadFromData(served.Body.Bytes())
		must(t, err)
		router, err := legacy.NewRouter(document) // which validates the document
		must(t, err)
		contracts.contract = contract{document, router}
	})
	return contracts.contract
}

// validating checks every response, and every request that the server accepted.
type validating struct {
	t        testing.TB
	contract contract
	next     http.RoundTripper
}

func (v validating) RoundTrip(request *http.Request) (*http.Response, error) {
	sent := request.Clone(context.Background())
	if request.GetBody != nil {
		body, _ := request.GetBody()
		data, _ := io.ReadAll(body)
		sent.Body, sent.GetBody = io.NopCloser(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff")))), nil
	}
	response, err := v.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	var body []byte
	if response.StatusCode != http.StatusSwitchingProtocols {
		if body, err = io.ReadAll(response.Body); err != nil {
			return nil, errors.Join(err, response.Body.Close())
		}
		response.Body = io.NopCloser(bytes.NewReader(body))
	}
	if err := v.validate(sent, response, body); err != nil {
		v.t.Errorf("%s %s breaks the description: %v", request.Method, request.URL.Path, err)
	}
	return response, nil
}

func (v validating) validate(request *http.Request, response *http.Response, body []byte) error {
	route, parameters, err := v.contract.FindRoute(request)
	if err != nil {
		return err
	}
	options := &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, IncludeResponseStatus: true}
	input := &openapi3filter.RequestValidationInput{Request: request, PathParams: parameters, Route: route, Options: options}
	if response.StatusCode < http.StatusBadRequest {
		err = openapi3filter.ValidateRequest(request.Context(), input)
	}
	output := &openapi3filter.ResponseValidationInput{RequestValidationInput: input, Status: response.StatusCode, Header: response.Header, Options: options}
	return errors.Join(err, openapi3filter.ValidateResponse(request.Context(), output.SetBodyBytes(body)))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func codeOf(err error) api.Code {
	if failure, ok := errors.AsType[*api.Error](err); ok {
		return failure.Code
	}
	return ""
}

func bash(command string) llmtest.Step {
	return llmtest.Call("bash", map[string]string{"command": command})
}

// held is a step that says when it has begun, and then waits.
func held(step llmtest.Step) (_ llmtest.Step, begun <-chan struct{}, release func()) {
	entered, gate := make(chan struct{}), make(chan struct{})
	return func(request llm.Request) (llm.Response, error) {
		close(entered)
		<-gate
		return step(request)
	}, entered, sync.OnceFunc(func() { close(gate) })
}

// ask runs in the background, and returns the way to wait for its end.
func ask(ctx context.Context, s agentcore.Session, text string) func() (agentcore.State, error) {
	wait := sync.OnceValues(func() (agentcore.State, error) { return s.Ask(ctx, text) })
	go wait() //nolint:errcheck // the caller gets the result
	return wait
}

// next is closed when the session has logged an event of this type.
func next[P event.Payload](s agentcore.Session) <-chan struct{} {
	seen := make(chan struct{})
	tell := sync.OnceFunc(func() { close(seen) })
	s.Subscribe(func(e event.Event) {
		if _, ok := e.Payload.(P); ok {
			tell()
		}
	})
	return seen
}

func outputs(s agentcore.Session) (texts []string) {
	for _, e := range s.Events() {
		if observation, ok := e.Payload.(event.Observation); ok {
			texts = append(texts, strings.TrimSpace(observation.Text))
		}
	}
	return texts
}

// ends returns a check of what Run or Ask returns.
func ends(t testing.TB, status event.Status, reason string) func(agentcore.State, error) agentcore.State {
	return func(state agentcore.State, err error) agentcore.State {
		t.Helper()
		if err != nil || state.Status != status || state.Reason != reason {
			t.Fatalf("want %s %q, got %+v, %v", status, reason, state.StatusChange, err)
		}
		return state
	}
}
