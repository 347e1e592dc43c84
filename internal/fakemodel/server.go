// Package fakemodel serves any [llm.Model], usually a scripted one, in the wire
// formats of the hosted providers, and refuses what they refuse. It shares no
// code with the adapters that it tests.
package fakemodel

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// Key is the only key that a server accepts.
const Key = "fake-model-key-5f1d9c"

const maxRequestBytes = 32 << 20

// APIs lists the wire formats.
func APIs() []llm.API { return []llm.API{llm.Messages, llm.Responses, llm.Chat, llm.Gemini} }

// Server speaks all four formats on one loopback address.
type Server struct {
	URL string

	model llm.Model
	http  *httptest.Server

	mu        sync.Mutex
	faults    []Fault
	lost      map[string]llm.Response // by request body
	exchanges []Exchange
	facts     map[string]any
}

// Exchange is one request for a reply.
type Exchange struct {
	API    llm.API
	Header http.Header
	Body   []byte
	// Rejection says which of the API's rules the request broke, if any.
	Rejection string
}

// Start serves the model until Close. The model does not see a request's Purpose,
// which no API carries.
func Start(model llm.Model) *Server {
	s := &Server{model: model, lost: map[string]llm.Response{}}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", s.handler(messagesFormat{}))
	mux.Handle("POST /v1/responses", s.handler(responsesFormat{}))
	mux.Handle("POST /v1/chat/completions", s.handler(chatFormat{}))
	mux.Handle("POST /v1beta/models/{call}", s.handler(geminiFormat{}))
	for _, route := range []string{"/v1/models", "/v1/models/{id}", "/v1/key", "/v1beta/models/{id}"} {
		mux.HandleFunc("GET "+route, s.describe)
	}
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL
	return s
}

// Close stops the server and any request that it is stalling.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Spec names a priced, seeing, reasoning model that speaks this API here.
func (s *Server) Spec(api llm.API) llm.Spec {
	return llm.Spec{BaseURL: s.URL, APIKey: Key, Model: map[llm.API]string{
		llm.Messages:  "anthropic/claude-sonnet-4-6",
		llm.Responses: "openai/gpt-5.4",
		llm.Chat:      "openrouter/anthropic/claude-sonnet-4.6",
		llm.Gemini:    "gemini/gemini-3.1-pro-preview",
	}[api]}
}

// Env is [Server.Spec] as LLM_MODEL, LLM_API_KEY and LLM_BASE_URL.
func (s *Server) Env(api llm.API) map[string]string {
	return map[string]string{"LLM_MODEL": s.Spec(api).Model, "LLM_API_KEY": Key, "LLM_BASE_URL": s.URL}
}

// Exchanges returns the requests for a reply so far.
func (s *Server) Exchanges() []Exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.exchanges)
}

// Rejections returns the rules that requests have broken. The adapters recover
// from some, so a test that wants none must look here.
func (s *Server) Rejections() (reasons []string) {
	for _, exchange := range s.Exchanges() {
		if exchange.Rejection != "" {
			reasons = append(reasons, exchange.Rejection)
		}
	}
	return reasons
}

// format is one API.
type format interface {
	api() llm.API
	key(header http.Header) string
	// decode returns an error for a request that the real API would refuse.
	decode(r *http.Request, body []byte) (*transcript, error)
	// events returns the stream of a reply.
	events(t *transcript, response llm.Response) []object
	// failure returns this API's way of saying it.
	failure(kind llm.ErrorKind, message string) (status int, body object)
}

type object = map[string]any

func (s *Server) handler(f format) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(io.LimitReader(r.Body, maxRequestBytes+1)) // a short body fails to decode
		t, rejection := s.admit(f, r, body)
		exchange := Exchange{API: f.api(), Header: r.Header, Body: body}
		if rejection != nil {
			exchange.Rejection = rejection.Error()
		}
		fault := s.record(exchange)
		if rejection != nil {
			fail(w, f, rejection)
			return
		}
		if !fault.After && fault.strike(w, r, f, nil) {
			return
		}
		response, err := s.reply(r, t, body, fault)
		if err != nil {
			fail(w, f, err)
			return
		}
		if events := f.events(t, response); !fault.strike(w, r, f, events[:len(events)/2]) {
			stream(w, events)
			if f.api() == llm.Chat {
				_, _ = io.WriteString(w, "data: [DONE]\n\n")
			}
		}
	}
}

func (s *Server) admit(f format, r *http.Request, body []byte) (*transcript, error) {
	if f.key(r.Header) != Key {
		return nil, &llm.Error{Kind: llm.Unauthorized, Message: "wrong key"}
	}
	if len(body) > maxRequestBytes {
		return nil, &llm.Error{Kind: llm.TooLong, Message: "over 32 MB"}
	}
	t, err := f.decode(r, body)
	if err != nil {
		return nil, err
	}
	return t, t.check(s.model.Info())
}

// Tell sets the fields, in the API's own form, of the answer to a question about
// a model. A list of models has them as its only entry.
func (s *Server) Tell(facts map[string]any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.facts = facts
}

// describe answers the requests that check a key or ask about a model.
func (s *Server) describe(w http.ResponseWriter, r *http.Request) {
	var f format = chatFormat{}
	if r.Header.Get("Anthropic-Version") != "" {
		f = messagesFormat{}
	} else if strings.HasPrefix(r.URL.Path, "/v1beta") {
		f = geminiFormat{}
	}
	if f.key(r.Header) != Key {
		fail(w, f, &llm.Error{Kind: llm.Unauthorized})
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	model := object{"id": r.PathValue("id")}
	maps.Copy(model, s.facts)
	if r.PathValue("id") == "" {
		model = object{"data": []object{model}}
	}
	answer(w, http.StatusOK, model)
}

func fail(w http.ResponseWriter, f format, err error) {
	status, body := f.failure(llm.KindOf(err), err.Error())
	answer(w, status, body)
}

func answer(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have left
}

func stream(w http.ResponseWriter, events []object) {
	w.Header().Set("Content-Type", "text/event-stream")
	var out bytes.Buffer
	for _, event := range events {
		if name, named := event["type"].(string); named {
			out.WriteString("event: " + name + "\n")
		}
		out.WriteString("data: " + marshal(event) + "\n\n")
	}
	_, _ = w.Write(out.Bytes()) // the client may have left
	_ = http.NewResponseController(w).Flush()
}

func marshal(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
