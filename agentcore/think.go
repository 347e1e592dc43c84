package agentcore

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/budget"
	"github.com/issueresolver/issue-resolver/agentcore/condenser"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// think gets the model's next reply, or makes room for it.
func (c *Conversation) think(ctx context.Context) error {
	request := read(c, func(r *replay) llm.Request { return r.history.Request() })
	tokens := read(c, func(r *replay) int { return r.history.Tokens() })
	spec, model := c.agent.spec.Condenser, c.agent.model
	if keep := spec.Cut(request.Messages, tokens, model.Info(), false); keep > 0 {
		return c.condense(ctx, request.Messages, keep, false)
	}
	request.CacheKey = cacheKey(request)
	response, err := c.budget.Complete(ctx, model, request, tokens)
	if llm.KindOf(err) == llm.TooLong {
		if keep := spec.Cut(request.Messages, tokens, model.Info(), true); keep > 0 {
			return c.condense(ctx, request.Messages, keep, true)
		}
	}
	if err != nil {
		return err
	}
	if strings.TrimSpace(response.Message.Text) == "" {
		response.Message.Text = ""
	}
	return c.log.Append(event.Reply(response))
}

func (c *Conversation) condense(ctx context.Context, messages []llm.Message, keep int, overflow bool) error {
	summary, err := c.summarize(ctx, messages[:keep])
	if err != nil {
		return err
	}
	keepFrom := read(c, func(r *replay) int {
		if keep == len(messages) {
			return r.seen
		}
		return r.history.Seq(keep)
	})
	return c.log.Append(event.Condensation{KeepFrom: keepFrom, Summary: summary, Overflow: overflow})
}

// summarize falls back on an outline, so that a side call never ends the work.
func (c *Conversation) summarize(ctx context.Context, messages []llm.Message) (string, error) {
	model := c.agent.model
	request := condenser.SummaryRequest(messages, model.Info())
	response, err := c.budget.Complete(ctx, model, request, llm.EstimateTokens(request))
	if _, exhausted := errors.AsType[*budget.Exhausted](err); exhausted || err != nil && ctx.Err() != nil {
		return "", err
	}
	if err == nil {
		spent := event.SideCall{Purpose: request.Purpose, Model: response.Model, Usage: response.Usage, Cost: response.Cost}
		if err := c.log.Append(spent); err != nil || strings.TrimSpace(response.Message.Text) != "" {
			return response.Message.Text, err
		}
	}
	return condenser.Outline(messages, model.Info()), nil
}

// cacheKey sends requests with the same beginning to the same cache.
func cacheKey(request llm.Request) string {
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, request.System, request.Messages[0].Text) // a hash never fails
	return fmt.Sprintf("%x", hash.Sum64())
}
