package fakegithub

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

// Server is one GitHub, listening on loopback. Its methods, and those of
// everything it hands out, are safe for concurrent use.
type Server struct {
	// URL is the web and git root, APIURL the REST root (no final slash) and
	// GraphQLURL the GraphQL endpoint.
	URL, APIURL, GraphQLURL string

	dir        string
	gitPath    string
	web        *http.Server
	routes     []route
	ahead      atomic.Int64 // of the real clock
	lastID     atomic.Int64
	closing    context.Context
	stop       context.CancelFunc
	background sync.WaitGroup // the listener, and requests and deliveries in flight
	traffic    traffic

	// mu guards all state below, and all state reached from it. Git transfers,
	// added latency, hooks and webhook deliveries run without it.
	mu            sync.Mutex
	users         map[string]*User
	repos         map[string]*Repo
	tokens        map[string]*credential
	nodes         map[string]any // by GraphQL id
	links         map[string]signedLink
	images        map[string]*image
	manifests     map[string]*App // by one-time code
	apps          []*App
	events        []*Event
	tokenLifetime time.Duration
	rates         rates
	lags          lags
}

// Start starts an empty GitHub. It needs the git program on PATH.
func Start() (*Server, error) {
	gitPath, err := exec.LookPath("git")
	if err != nil {
		return nil, fmt.Errorf("the fake GitHub needs git: %w", err)
	}
	dir, err := os.MkdirTemp("", "fakegithub-")
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	url := "http://" + listener.Addr().String()
	s := &Server{
		URL: url, APIURL: url + restPrefix, GraphQLURL: url + graphQLPath,
		dir: dir, gitPath: gitPath, routes: restRoutes(), tokenLifetime: time.Hour,
		users: map[string]*User{}, repos: map[string]*Repo{}, tokens: map[string]*credential{},
		nodes: map[string]any{}, links: map[string]signedLink{}, images: map[string]*image{},
		manifests: map[string]*App{},
		lags:      lags{replyLimit: 40, replyWindow: 30 * time.Second, replies: map[string][]time.Time{}},
	}
	s.lastID.Store(1000)
	s.closing, s.stop = context.WithCancel(context.Background())
	s.web = &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	s.background.Go(func() { _ = s.web.Serve(listener) }) // until Close
	return s, nil
}

// Close stops the server and removes its repositories.
func (s *Server) Close() error {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	err := s.web.Close()
	s.background.Wait()
	return errors.Join(err, os.RemoveAll(s.dir))
}

// Now is GitHub's time: the real time plus every [Server.Advance], in whole
// seconds like all of GitHub's timestamps.
func (s *Server) Now() time.Time { return s.clock().Truncate(time.Second) }

// Advance moves GitHub's clock forward. Tokens, signed links and rate limits
// expire by it, and later acts get later timestamps.
func (s *Server) Advance(d time.Duration) { s.ahead.Add(int64(d)) }

func (s *Server) clock() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())).UTC() }

// lock is used as `defer s.lock()()`.
func (s *Server) lock() func() {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Server) newID() int64 { return s.lastID.Add(1) }

// newWideID is an id that does not fit 32 bits, as those of comments do not.
func (s *Server) newWideID() int64 { return s.newID() + 5_000_000_000 }

// register gives a thing the id by which GraphQL finds it.
func (s *Server) register(prefix string, id int64, thing any) string {
	nodeID := fmt.Sprintf("%s_kw%d", prefix, id)
	s.nodes[nodeID] = thing
	return nodeID
}

// must stops a story that arranges something impossible.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(fmt.Errorf("fakegithub: %w", err))
	}
}

// each maps a slice. The result is never nil, so it is [] in JSON.
func each[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// where returns a new slice of the items that pass.
func where[T any](items []T, keep func(T) bool) []T {
	var out []T
	for _, item := range items {
		if keep(item) {
			out = append(out, item)
		}
	}
	return out
}

// first returns the first item that passes, or nil.
func first[T any](items []*T, match func(*T) bool) *T {
	for _, item := range items {
		if match(item) {
			return item
		}
	}
	return nil
}

// snapshot copies a thing, so that callers can read it without the lock.
// Slices in such things are appended to or replaced, never changed in place.
func snapshot[T any](live *T) *T {
	copied := *live
	return &copied
}
