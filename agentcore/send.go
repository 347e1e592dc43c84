package agentcore

import (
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
	message.Queued = 0
	if message.Cause != "" {
		return c.post(letter{Message: message})
	}
	verdict, err := c.intercept(ctx, intercept.Moment{Point: intercept.Message, Text: message.Text})
	if err != nil {
		return err
	}
	if verdict.Block == nil {
		return c.post(letter{message, verdict.Context})
	}
	if err := c.log.Append(event.Note{Topic: "message", Text: verdict.Block.Error()}); err != nil {
		return err
	}
	return verdict.Block
}

// post puts a letter in the history or, during a run, in the inbox.
func (c *Conversation) post(sent letter) error {
	return c.write(func() error {
		if c.running {
			data, _ := json.Marshal(sent) // text and bytes always encode
			return c.log.Record(event.Note{Topic: topicQueued, Data: data})
		}
		if err := c.admitInbox(); err != nil {
			return err
		}
		return c.admit(sent)
	})
}

// deliver puts the inbox in the history.
func (c *Conversation) deliver() error { return c.write(c.admitInbox) }

// release delivers the inbox and lets a Run start.
func (c *Conversation) release() error {
	return c.write(func() error {
		c.running = false
		return c.admitInbox()
	})
}

// write calls record while no Run can start or end. Subscribers are told
// afterwards, so that they may call any method.
func (c *Conversation) write(record func() error) error {
	defer c.log.Notify()
	return read(c, func(*replay) error { return record() })
}

// admitInbox needs c.mu. Replaying each message takes it out of the inbox.
func (c *Conversation) admitInbox() error {
	for _, queued := range c.replay.inbox {
		if err := c.admit(queued); err != nil {
			return err
		}
	}
	return nil
}

// admit needs c.mu. It logs the context first, so that no crash leaves the message without it.
func (c *Conversation) admit(sent letter) error {
	if err := c.tell(sent.Context); err != nil {
		return err
	}
	return c.log.Record(sent.Message)
}

// tell needs c.mu. It logs what interceptors add for the model.
func (c *Conversation) tell(contexts []intercept.Context) error {
	for _, each := range contexts {
		c.catchUp()
		cause := intercept.CausePrefix + each.Topic
		if each.Once && c.replay.told[cause] > 0 {
			continue
		}
		if err := c.log.Record(event.Message{Cause: cause, Text: each.Text}); err != nil {
			return err
		}
	}
	return nil
}
