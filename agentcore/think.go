package agentcore

import (
	"cmp"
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

// purposeFailed marks the side call that stands for a step that was billed but failed.
const purposeFailed = "failed"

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
	if err == nil {
		if strings.TrimSpace(response.Message.Text) == "" {
			response.Message.Text = ""
		}
		response.Stop = cmp.Or(response.Stop, llm.StopComplete)
		return c.log.Append(event.Reply(response))
	}
	if err := bill(c.log, purposeFailed, response, err); err != nil {
		return err
	}
	if llm.KindOf(err) == llm.TooLong && !spec.Disabled {
		if keep := spec.Cut(request.Messages, tokens, model.Info(), true); keep > 0 {
			return c.condense(ctx, request.Messages, keep, true)
		} else if read(c, func(r *replay) bool { return r.history.Superseded() }) {
			return c.condense(ctx, request.Messages, 1, true)
		}
	}
	return err
}

// bill records a model call that leaves no reply in log, if the budget counted it.
func bill(log *event.Log, purpose string, response llm.Response, failure error) error {
	if failure != nil && response.Cost == 0 {
		return nil
	}
	return log.Append(event.SideCall{Purpose: purpose, Model: response.Model, Usage: response.Usage, Cost: response.Cost})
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
	if err := bill(c.log, request.Purpose, response, err); err != nil {
		return "", err
	}
	if _, exhausted := errors.AsType[*budget.Exhausted](err); exhausted || err != nil && ctx.Err() != nil {
		return "", err
	}
	if err == nil && strings.TrimSpace(response.Message.Text) != "" {
		return response.Message.Text, nil
	}
	return condenser.Outline(read(c, func(r *replay) string { return r.history.Summary() }), messages, model.Info()), nil
}

// cacheKey sends requests with the same beginning to the same cache.
func cacheKey(request llm.Request) string {
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, request.System, request.Messages[0].Text) // a hash never fails
	return fmt.Sprintf("%x", hash.Sum64())
}
