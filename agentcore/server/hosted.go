package server

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/server/api"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// openTimeout bounds the start of a sandbox or of an agent's tools.
const openTimeout = 10 * time.Minute

// need is how much of a conversation must be open. Each includes those before it.
type need int

const (
	needLog need = iota
	needSandbox
	needAgent
)

// hosted is one conversation of a server. It rests on disk, and its parts open
// when they are needed.
type hosted struct {
	server  *Server
	id      string
	created time.Time
	secrets *secret.Registry

	ctx  context.Context // ends with the conversation or the server
	stop context.CancelCauseFunc
	used atomic.Int64 // when it was last worked on, in Unix nanoseconds
	run  atomic.Pointer[run]
	// suspect says that a run failed, and not for its model: the next gets a new sandbox.
	suspect atomic.Bool

	mu       sync.Mutex
	record   record
	missing  []string
	holders  [needAgent + 1]int
	released sync.Cond // on mu
	parts
}

// parts are what is open of a conversation.
type parts struct {
	log          *event.Log
	follower     agentcore.Follower
	box          workspace.Workspace
	conversation *agentcore.Conversation
}

func (s *Server) host(r record) (*hosted, error) {
	secrets, err := s.newSecrets()
	if err != nil {
		return nil, err
	}
	h := &hosted{server: s, id: r.ID, created: r.Created, secrets: secrets, record: r, missing: r.SecretNames}
	h.released.L = &h.mu
	h.ctx, h.stop = context.WithCancelCause(s.ctx)
	return h, nil
}

// lease keeps parts open until release. Its context ends with the conversation.
type lease struct {
	parts
	ctx     context.Context
	release func()
}

func (h *hosted) lease(ctx context.Context, wanted need) (lease, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.open(wanted); err != nil {
		return lease{}, err
	}
	h.holders[wanted]++
	ctx, cancel := within(ctx, h.ctx)
	return lease{h.parts, ctx, func() {
		cancel()
		if wanted > needLog {
			h.used.Store(time.Now().UnixNano())
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		h.holders[wanted]--
		h.released.Broadcast()
	}}, nil
}

// within returns a context that also ends when outer does, for the same cause.
func within(ctx, outer context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	forget := context.AfterFunc(outer, func() { cancel(context.Cause(outer)) })
	return ctx, func() { forget(); cancel(nil) }
}

func (h *hosted) open(wanted need) error {
	err := context.Cause(h.ctx)
	if err == nil && wanted == needAgent {
		err = h.requireSecrets()
	}
	if err == nil && wanted > needLog && h.suspect.Swap(false) {
		h.tidy()
	}
	if err == nil && h.log == nil {
		err = h.openLog()
	}
	if err == nil && wanted >= needSandbox && h.box == nil {
		h.box, err = h.server.openSandbox(h.ctx, h.server.store.files(h.id))
	}
	if err == nil && wanted == needAgent && h.conversation == nil {
		err = blame(api.CannotStart, h.openAgent())
	}
	return err
}

func (h *hosted) openLog() error {
	log, err := event.OpenFile(h.server.store.logPath(h.id))
	if err != nil {
		return err
	}
	follower := agentcore.Follow(log)
	if err := follower.Recover(); err != nil {
		return errors.Join(err, log.Close())
	}
	h.log, h.follower = log, follower
	return nil
}

func (h *hosted) openAgent() error {
	agent, err := h.server.newAgent(h.record.Agent)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(h.ctx, openTimeout)
	defer cancel()
	h.conversation, err = agentcore.NewConversation(ctx, agent,
		agentcore.WithWorkspace(h.box), agentcore.WithLog(h.log), agentcore.WithSecrets(h.secrets))
	return err
}

// rest closes what nobody holds, unless the conversation is busy.
func (h *hosted) rest() {
	if !h.mu.TryLock() {
		return
	}
	defer h.mu.Unlock()
	h.tidy()
}

func (h *hosted) tidy() {
	if err := h.closeUnheld(); err != nil {
		slog.Warn("closing an unused conversation", "id", h.id, "error", h.secrets.Mask(err.Error()))
	}
}

func (h *hosted) closeUnheld() (err error) {
	if h.holders[needSandbox]+h.holders[needAgent] > 0 {
		return nil
	}
	if h.conversation != nil {
		err = h.conversation.Close()
		h.conversation = nil
	}
	if h.box != nil {
		err = errors.Join(err, h.server.closeSandbox(h.box))
		h.box = nil
	}
	if h.log != nil && h.holders[needLog] == 0 {
		err = errors.Join(err, h.log.Close())
		h.parts = parts{}
	}
	return err
}

// close ends every use of the conversation, for good.
func (h *hosted) close() error {
	h.stop(refuse(api.NotFound, "the conversation has been deleted"))
	h.mu.Lock()
	defer h.mu.Unlock()
	for h.holders != [needAgent + 1]int{} {
		h.released.Wait()
	}
	return h.closeUnheld()
}
