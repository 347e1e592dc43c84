package attempt

import (
	"context"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/site"
)

// setupNews tells the model of a failed set-up, which a hook or an MCP server
// may meet before the model is briefed.
type setupNews struct {
	log *event.Log

	mu           sync.Mutex
	failure      *site.Failure
	conversation *agentcore.Conversation
}

func (n *setupNews) failed(failure site.Failure) {
	record.Tellf(n.log, "Set-up failed (%s): %s.", record.Code(failure.Command), failure.Summary())
	n.mu.Lock()
	defer n.mu.Unlock()
	n.failure = &failure
	n.send()
}

func (n *setupNews) attach(conversation *agentcore.Conversation) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.conversation = conversation
	n.send()
}

func (n *setupNews) send() {
	if n.failure == nil || n.conversation == nil || sent(n.log, causeSetup) > 0 {
		return
	}
	// Once the agent has finished, as for an end hook, a message would reopen its work.
	if n.conversation.State().Status == event.Finished {
		return
	}
	message := event.Message{Cause: causeSetup, Text: prompts.Render("task/setup-failed", *n.failure)}
	_ = n.conversation.SendContext(context.Background(), message) // during a run it is only queued
}
