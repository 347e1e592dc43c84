package fakegithub

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	restPrefix  = "/api/v3"
	graphQLPath = "/api/graphql"
)

// Kind says which part of GitHub a request was for.
type Kind string

// The parts of GitHub. Web is downloads and the pages of the manifest flow.
const (
	REST    Kind = "rest"
	GraphQL Kind = "graphql"
	Git     Kind = "git"
	LFS     Kind = "lfs"
	Web     Kind = "web"
)

// Request is one entry of the request log.
type Request struct {
	Kind   Kind
	Method string
	Path   string // without /api/v3; "/graphql" for GraphQL
	Query  string
	Body   string // of REST, GraphQL and git's fetches
	Route  string // the path template in GitHub's OpenAPI description; empty if the fake does not serve it
	Login  string // who the credentials belong to
	Status int    // 0 for a dropped connection
	Writes bool   // whether it asks for a change: a push, a mutation, a REST call other than GET
}

// String is the text that a [Fault] is matched against, such as
// "POST /repos/acme/widgets/pulls" or "POST /acme/widgets.git/git-receive-pack".
func (r Request) String() string {
	return strings.TrimSuffix(r.Method+" "+r.Path+"?"+r.Query, "?")
}

// Exchange is a REST or GraphQL request with the answer that the fake worked
// out for it. Injected failures are not exchanges.
type Exchange struct {
	Request
	HTTP           *http.Request
	PathParams     map[string]string
	ResponseHeader http.Header
	ResponseBody   []byte
}

// traffic has its own lock: it is used on every request, git transfers too.
type traffic struct {
	sync.Mutex
	log       []Request
	faults    []*Injected
	latency   time.Duration
	observers []func(Exchange)
}

// Requests returns the log of answered requests, oldest first.
func (s *Server) Requests() []Request {
	s.traffic.Lock()
	defer s.traffic.Unlock()
	return slices.Clone(s.traffic.log)
}

// Observe calls f for every exchange, before the client gets its answer.
func (s *Server) Observe(f func(Exchange)) {
	s.traffic.Lock()
	defer s.traffic.Unlock()
	s.traffic.observers = append(s.traffic.observers, f)
}

// ServeHTTP lets a second listener, such as a Unix socket, serve the same GitHub.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.admit() {
		panic(http.ErrAbortHandler)
	}
	defer s.background.Done()
	c, err := s.newCall(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	failure := s.applyFaults(c)
	answer := httptest.NewRecorder()
	if failure == nil || failure.After {
		answer = s.answer(c)
	}
	if failure != nil {
		answer = failure.answer()
	}
	c.Status = answer.Code
	s.traffic.Lock()
	s.traffic.log = append(s.traffic.log, c.Request)
	s.traffic.Unlock()
	if answer.Code == 0 {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), answer.Header())
	w.Header().Set("Date", s.Now().Format(http.TimeFormat))
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

// admit counts a request in, unless the server is closing.
func (s *Server) admit() bool {
	defer s.lock()()
	if s.closing.Err() != nil {
		return false
	}
	s.background.Add(1)
	return true
}

func (s *Server) newCall(r *http.Request) (c *call, err error) {
	var body io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		body, err = gzip.NewReader(body)
		if err != nil {
			return nil, err
		}
		r.Header.Del("Content-Encoding")
	}
	c = &call{Server: s, http: r, Request: Request{Kind: Web, Method: r.Method, Path: r.URL.Path, Query: r.URL.RawQuery}}
	c.body, err = io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(c.body)), int64(len(c.body)), nil
	c.classify()
	return c, nil
}

func (c *call) classify() {
	switch path := c.Path; {
	case path == graphQLPath:
		c.Kind, c.Path, c.Route, c.Body = GraphQL, "/graphql", "/graphql", string(c.body)
		c.Writes = isMutation(c.body)
	case strings.HasPrefix(path, restPrefix+"/"):
		c.Kind, c.Path, c.Body = REST, strings.TrimPrefix(path, restPrefix), string(c.body)
		c.Writes = c.Method != http.MethodGet && c.Method != http.MethodHead
	case strings.Contains(path, "/info/lfs/"):
		c.Kind, c.Writes = LFS, c.Method == http.MethodPut
	case strings.HasSuffix(path, "/git-receive-pack"):
		c.Kind, c.Writes = Git, true
	case strings.HasSuffix(path, "/info/refs"), strings.HasSuffix(path, "/git-upload-pack"):
		c.Kind, c.Body = Git, string(c.body)
	}
}

func (s *Server) answer(c *call) *httptest.ResponseRecorder {
	c.out = httptest.NewRecorder()
	c.dispatch()
	c.Status = c.out.Code
	if c.Kind == REST || c.Kind == GraphQL {
		s.traffic.Lock()
		observers := s.traffic.observers
		s.traffic.Unlock()
		for _, observe := range observers {
			observe(Exchange{c.Request, c.http, c.params, c.out.Header(), c.out.Body.Bytes()})
		}
	}
	return c.out
}

func (c *call) dispatch() {
	defer func() {
		if cause := recover(); cause != nil {
			c.out = httptest.NewRecorder()
			c.fail(refuse(http.StatusInternalServerError, fmt.Sprint("the fake GitHub broke: ", cause)))
		}
	}()
	if err := c.refuseNewToken(); err != nil {
		c.fail(err)
		return
	}
	serve := map[Kind]func() error{
		REST: c.serveREST, GraphQL: c.serveGraphQL, Git: c.serveGit, LFS: c.serveLFS, Web: c.serveWeb,
	}
	if err := serve[c.Kind](); err != nil {
		c.fail(err)
	}
}
