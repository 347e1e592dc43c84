package attempt

import (
	"context"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/site"
)

// setupNews tells the model of a failed set-up or a new recipe, which a hook or an MCP server
// may meet before the model is briefed.
type setupNews struct {
	log *event.Log

	mu           sync.Mutex
	waiting      []event.Message
	conversation *agentcore.Conversation
}

func (n *setupNews) failed(failure site.Failure) {
	record.Tellf(n.log, "Set-up failed (%s): %s.", record.Code(failure.Command), failure.Summary())
	if sent(n.log, causeSetup) == 0 {
		n.add(event.Message{Cause: causeSetup, Text: prompts.Render("task/setup-failed", failure)})
	}
}

func (n *setupNews) changed(now recipe.Recipe) {
	n.add(event.Message{Cause: causeRecipe, Text: prompts.Render("task/recipe-changed", now)})
}

func (n *setupNews) add(message event.Message) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.waiting = append(n.waiting, message)
	n.send()
}

func (n *setupNews) attach(conversation *agentcore.Conversation) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.conversation = conversation
	n.send()
}

func (n *setupNews) send() {
	if n.conversation == nil {
		return
	}
	// Once the agent has finished, as for an end hook, a message would reopen its work.
	if n.conversation.State().Status == event.Finished {
		return
	}
	for _, message := range n.waiting {
		_ = n.conversation.SendContext(context.Background(), message) // during a run it is only queued
	}
	n.waiting = nil
}
