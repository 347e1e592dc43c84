package client

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/server/api"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// Conversation is an [agentcore.Session] on a server. It mirrors the server's
// log, and a call that changes the log returns once the mirror has the change.
// Its methods are safe for concurrent use and, but for Run and Ask, from a subscriber.
type Conversation struct {
	server   Server
	id       string
	log      *event.Log
	follower agentcore.Follower

	ctx       context.Context // ends with Close
	cancel    context.CancelFunc
	following sync.WaitGroup
	// mirroring is set while follow may be calling a subscriber.
	mirroring atomic.Bool
	// unpaused tells a Run that Pause did not reach the server.
	unpaused chan error

	mu      sync.Mutex
	secrets api.Secrets // to set again after the server has restarted
}

var _ agentcore.Session = (*Conversation)(nil)

// NewConversation starts a conversation in an empty folder on the server. Only
// the spec travels: the server supplies the model's key and the tools' code.
func (s Server) NewConversation(ctx context.Context, spec agentcore.Spec) (*Conversation, error) {
	var created api.Conversation
	if err := s.call(ctx, http.MethodPost, "/conversations", api.Create{Agent: spec}, &created); err != nil {
		return nil, err
	}
	return s.Open(ctx, created.ID)
}

// Open joins a conversation that the server holds.
func (s Server) Open(ctx context.Context, id string) (*Conversation, error) {
	log := &event.Log{}
	c := &Conversation{
		server: s, id: id, log: log, follower: agentcore.Follow(log),
		unpaused: make(chan error, 1), secrets: api.Secrets{},
	}
	if err := c.catchUp(ctx); err != nil {
		return nil, err
	}
	c.ctx, c.cancel = context.WithCancel(context.WithoutCancel(ctx))
	c.following.Go(c.follow)
	return c, nil
}

// ID is what Open takes.
func (c *Conversation) ID() string { return c.id }

func (c *Conversation) path(rest string) string {
	return "/conversations/" + url.PathEscape(c.id) + rest
}

// call repeats a request that a restarted server refused for want of the secrets.
func (c *Conversation) call(ctx context.Context, method, rest string, in, out any) error {
	err := c.server.call(ctx, method, c.path(rest), in, out)
	if codeOf(err) != api.SecretsMissing {
		return err
	}
	c.mu.Lock()
	secrets := maps.Clone(c.secrets)
	c.mu.Unlock()
	if err := c.server.call(ctx, http.MethodPost, c.path("/secrets"), secrets, nil); err != nil {
		return err
	}
	return c.server.call(ctx, method, c.path(rest), in, out)
}

// change makes a request, and mirrors the events up to its answer.
func (c *Conversation) change(ctx context.Context, method, rest string, in any) (api.Conversation, error) {
	var now api.Conversation
	if err := c.call(ctx, method, rest, in, &now); err != nil || now.Events <= len(c.Events()) {
		return now, err
	}
	return now, c.catchUp(ctx)
}

func (c *Conversation) post(rest string, in any) error {
	_, err := c.change(c.ctx, http.MethodPost, rest, in)
	return err
}

// Send adds the user's words. During a run, the model gets them at its next step.
func (c *Conversation) Send(text string, images ...llm.Image) error {
	return c.post("/messages", api.Message{Text: text, Images: images})
}

// Approve lets the waiting call run in the next Run.
func (c *Conversation) Approve() error { return c.confirm(api.Confirmation{Approve: true}) }

// Reject refuses the waiting call. The model reads the reason in the next Run.
func (c *Conversation) Reject(reason string) error {
	return c.confirm(api.Confirmation{Reason: reason})
}

func (c *Conversation) confirm(answer api.Confirmation) error {
	state := c.State()
	if state.Status != event.Waiting {
		return agentcore.ErrNotWaiting
	}
	answer.CallID = state.Pending[0].ID
	return c.post("/confirm", answer)
}

// SetPolicy replaces the confirmation policy from the next call on.
func (c *Conversation) SetPolicy(policy security.Policy) error {
	_, err := c.change(c.ctx, http.MethodPut, "/policy", policy)
	return err
}

// SetSecret gives value to the commands that name it, and masks it from now on.
func (c *Conversation) SetSecret(name, value string) error {
	if err := c.post("/secrets", api.Secrets{name: value}); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.secrets[name] = value
	return nil
}

// State returns where the conversation stands, by the mirror.
func (c *Conversation) State() agentcore.State { return c.follower.State() }

// Events returns the mirror. The caller must not change it.
func (c *Conversation) Events() []event.Event { return c.log.Since(0) }

// Subscribe calls notify with each later event, once and in order, until cancel is called.
func (c *Conversation) Subscribe(notify func(event.Event)) (cancel func()) {
	return c.log.Subscribe(notify)
}

// Upload writes a file in the conversation's workspace.
func (c *Conversation) Upload(ctx context.Context, path string, content io.Reader) error {
	answer, err := c.server.send(ctx, http.MethodPut, c.filePath(path), "application/octet-stream", content)
	if err != nil {
		return err
	}
	return answer.Close()
}

// Download streams a file of the conversation's workspace.
func (c *Conversation) Download(ctx context.Context, path string) (io.ReadCloser, error) {
	return c.server.send(ctx, http.MethodGet, c.filePath(path), "", nil)
}

func (c *Conversation) filePath(path string) string {
	return c.path("/files?path=" + url.QueryEscape(path))
}

// Workspace connects to the conversation's workspace. Closing it leaves the files.
func (c *Conversation) Workspace(ctx context.Context) (workspace.Workspace, error) {
	return c.server.connect(ctx, c.path("/workspace"))
}

// Close leaves the conversation, which stays on the server.
func (c *Conversation) Close() error {
	c.leave()
	return nil
}

// leave ends the stream and waits for that, unless the caller may be a subscriber
// that the stream is waiting for.
func (c *Conversation) leave() {
	c.cancel()
	if !c.mirroring.Load() {
		c.following.Wait()
	}
}

// Delete ends the conversation, and removes its log and files from the server.
func (c *Conversation) Delete(ctx context.Context) error {
	c.leave()
	return c.call(ctx, http.MethodDelete, "", nil, nil)
}
