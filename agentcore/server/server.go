// Package server offers conversations over REST, with their events over
// WebSocket. Each works in a sandbox of its own and outlives the process.
// Package client is the other side.
package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/server/api"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
)

const shortestKey = 16

// Config sets up a Server. Key and Dir are required.
type Config struct {
	// Key is what every client sends as its bearer token.
	Key string
	// Dir keeps the conversations. One server at a time uses it.
	Dir string
	// Model serves the agents that name none. Its providers are the only ones
	// that an agent may name, and its addresses the only ones that are called.
	Model llm.Spec
	// Options apply to every agent, for instance to offer more tools.
	Options []agentcore.Option
	// Sandbox configures the sandbox on a conversation's folder. The server
	// then sets its Dir and ScratchDir, and hides its own folder.
	Sandbox func(dir string) sandbox.Config
	// Secrets adds the operator's secrets to a new registry, which already hides the keys.
	Secrets func(*secret.Registry) error
	Limits  Limits
}

// Limits bound a Server. Zero means the default.
type Limits struct {
	Conversations int           // kept at once; 1,000
	Sandboxes     int           // open at once; 32
	Streams       int           // of events, open at once; 1,024
	Body          int64         // bytes of JSON in a request; 32 MiB
	Upload        int64         // bytes of a file; 256 MiB
	Idle          time.Duration // before an unused sandbox closes; 30 minutes
}

// Server is an http.Handler.
type Server struct {
	config  Config
	store   *store
	routes  http.Handler
	keyHash [sha256.Size]byte

	ctx  context.Context // ends with Close
	stop context.CancelCauseFunc

	sandboxes, streams slots
	background         sync.WaitGroup

	mu            sync.Mutex
	conversations map[string]*hosted
}

// New returns a server with the conversations that config.Dir holds.
func New(config Config) (*Server, error) {
	config, err := config.complete()
	if err != nil {
		return nil, err
	}
	s := &Server{
		config: config, keyHash: sha256.Sum256([]byte(config.Key)), conversations: map[string]*hosted{},
		sandboxes: make(slots, config.Limits.Sandboxes), streams: make(slots, config.Limits.Streams),
	}
	if _, err := s.newSecrets(); err != nil {
		return nil, err
	}
	s.store, err = openStore(config.Dir)
	if err != nil {
		return nil, err
	}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	if err := s.restore(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.routes = s.mux()
	s.background.Go(s.closeIdle)
	return s, nil
}

func (c Config) complete() (_ Config, err error) {
	limits := &c.Limits
	c.Key = strings.TrimSpace(c.Key)
	switch {
	case len(c.Key) < shortestKey || strings.ContainsFunc(c.Key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return c, fmt.Errorf("the agent server's key must be %d or more ASCII characters without spaces: "+
			"make one with openssl rand -hex 32", shortestKey)
	case c.Dir == "":
		return c, errors.New("the agent server needs a folder for its conversations")
	case min(limits.Conversations, limits.Sandboxes, limits.Streams) < 0,
		min(limits.Body, limits.Upload) < 0, limits.Idle < 0:
		return c, errors.New("a limit is negative: use zero for the default")
	}
	*limits = Limits{
		Conversations: cmp.Or(limits.Conversations, 1000),
		Sandboxes:     cmp.Or(limits.Sandboxes, 32),
		Streams:       cmp.Or(limits.Streams, 1024),
		Body:          cmp.Or(limits.Body, 32<<20),
		Upload:        cmp.Or(limits.Upload, 256<<20),
		Idle:          cmp.Or(limits.Idle, 30*time.Minute),
	}
	c.Dir, err = filepath.Abs(c.Dir)
	if c.Sandbox == nil {
		c.Sandbox = func(string) sandbox.Config { return sandbox.Config{} }
	}
	return c, err
}

func (s *Server) newSecrets() (*secret.Registry, error) {
	secrets := secret.NewRegistry()
	for _, key := range append(s.config.Model.Keys(), s.config.Key) {
		secrets.Hide(key)
	}
	if s.config.Secrets == nil {
		return secrets, nil
	}
	return secrets, s.config.Secrets(secrets)
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	s.routes.ServeHTTP(w, r)
}

// authorize compares hashes, so that the time tells nothing of the key or its length.
func (s *Server) authorize(r *http.Request) error {
	scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	hash := sha256.Sum256([]byte(strings.TrimSpace(key)))
	if subtle.ConstantTimeCompare(hash[:], s.keyHash[:]) != 1 || !strings.EqualFold(scheme, "Bearer") {
		return refuse(api.Unauthorized, "the key is missing or wrong: send the header Authorization: Bearer KEY")
	}
	return nil
}

// Close pauses every run, ends the streams and closes the sandboxes.
func (s *Server) Close() error {
	s.mu.Lock()
	s.stop(refuse(api.Stopping, "the agent server is stopping"))
	s.mu.Unlock()
	var failure error
	for _, h := range s.all() {
		failure = errors.Join(failure, h.close())
	}
	s.background.Wait()
	return errors.Join(failure, s.store.close())
}
