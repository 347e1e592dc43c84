package agentcore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// topicQueued is the topic of the note that keeps a letter sent during a step.
// Logged as a message at once, it would stand before a reply that never saw it.
const topicQueued = "queued"

// letter is a message that the interceptors have let in, with what they add.
type letter struct {
	event.Message
	Context []intercept.Context `json:"context,omitempty"`
}

// Ask sends text and runs until the agent stops.
func (c *Conversation) Ask(ctx context.Context, text string) (State, error) {
	if err := c.SendContext(ctx, event.Message{Text: text}); err != nil {
		return c.State(), err
	}
	return c.Run(ctx)
}

// Send adds the user's words, which are in the log when it returns. During a
// run, the model gets them at its next step. If an interceptor blocks them, the
// error is an *intercept.Block.
func (c *Conversation) Send(text string, images ...llm.Image) error {
	return c.SendContext(context.Background(), event.Message{Text: text, Images: images})
}

// SendContext is Send with a context for the interceptors. They are not asked
// about a message that names a cause other than the user.
func (c *Conversation) SendContext(ctx context.Context, message event.Message) error {
	if strings.TrimSpace(message.Text) == "" && len(message.Images) == 0 {
		return errors.New("the message is empty")
	}
	if message.Queued = 0; message.Cause != "" {
		return c.post(letter{Message: message})
	}
	verdict, err := c.intercept(ctx, intercept.Moment{Point: intercept.Message, Text: message.Text})
	if err != nil {
		return err
	} else if verdict.Block != nil {
		return cmp.Or[error](c.log.Append(event.Note{Topic: "message", Text: verdict.Block.Error()}), verdict.Block)
	}
	return c.post(letter{message, verdict.Context})
}

func (c *Conversation) post(sent letter) error {
	if c.claim() {
		return cmp.Or(c.admit(sent), c.release())
	}
	data, _ := json.Marshal(sent) // text and bytes always encode
	if err := c.log.Append(event.Note{Topic: topicQueued, Data: data}); err != nil || !c.claim() {
		return err
	}
	return c.release() // the run ended meanwhile
}

// claim reports whether the caller may now add to the history, until release.
func (c *Conversation) claim() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	idle := !c.running
	c.running = true
	return idle
}

// release delivers the inbox and lets a Run start.
func (c *Conversation) release() error {
	for {
		err := c.deliver()
		if !read(c, func(r *replay) bool { c.running = err == nil && len(r.inbox) > 0; return c.running }) {
			return err
		}
	}
}

// deliver puts the inbox in the history. Replaying each message takes it out.
func (c *Conversation) deliver() error {
	for _, queued := range read(c, func(r *replay) []letter { return r.inbox }) {
		if err := c.admit(queued); err != nil {
			return err
		}
	}
	return nil
}

// admit logs the context first, so that no crash leaves the message without it.
func (c *Conversation) admit(sent letter) error {
	if err := c.tell(sent.Context); err != nil {
		return err
	}
	return c.log.Append(sent.Message)
}
