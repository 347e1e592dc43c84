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

// pressure is the cause of a condensation.
type pressure int

const (
	size     pressure = iota // the history is long
	overflow                 // the provider has refused it
	money                    // the budget cannot hold back the price of all of it
)

// prompt returns the next request and its size in tokens.
func (c *Conversation) prompt() (llm.Request, int) {
	request := read(c, func(r *replay) llm.Request { return r.history.Request() })
	tokens := read(c, func(r *replay) int { return r.history.Tokens() })
	return request, tokens
}

// makeRoom condenses the history if it is too long or too dear, and reports
// whether it did.
func (c *Conversation) makeRoom(ctx context.Context) (bool, error) {
	request, tokens := c.prompt()
	spec := c.agent.spec.Condenser
	info := llm.Describe(ctx, c.agent.model)
	c.budget.Expect(info, tokens)
	if c.parent == nil && c.budget.Near() == budget.MaxCost {
		if keep := spec.CutForCost(request, tokens); keep > 0 {
			return true, c.condense(ctx, request.Messages, keep, money)
		}
	}
	if keep := spec.Cut(request, tokens, info, false); keep > 0 {
		return true, c.condense(ctx, request.Messages, keep, size)
	}
	return false, nil
}

// think gets the model's next reply.
func (c *Conversation) think(ctx context.Context) error {
	request, tokens := c.prompt()
	request.CacheKey = cacheKey(request)
	response, err := c.budget.Complete(ctx, c.agent.model, request, tokens)
	if err == nil {
		return c.log.Append(asReply(response))
	}
	if err := bill(c.log, purposeFailed, response, err); err != nil {
		return err
	}
	spec := c.agent.spec.Condenser
	if llm.KindOf(err) != llm.TooLong || spec.Disabled {
		return err
	}
	if keep := spec.Cut(request, tokens, c.agent.model.Info(), true); keep > 0 {
		return c.condense(ctx, request.Messages, keep, overflow)
	}
	if read(c, func(r *replay) bool { return r.history.Superseded() }) {
		return c.condense(ctx, request.Messages, 1, overflow)
	}
	return err
}

// asReply keeps nothing of a refused reply but its cost and reason. The provider
// has withdrawn it, so its calls must not run.
func asReply(response llm.Response) event.Reply {
	response.Stop = cmp.Or(response.Stop, llm.StopComplete)
	if response.Stop == llm.StopRefused {
		response.Message = llm.Message{Role: llm.Assistant}
	}
	if strings.TrimSpace(response.Message.Text) == "" {
		response.Message.Text = ""
	}
	return event.Reply(response)
}

// bill records a model call that leaves no reply in log, if the budget counted it.
func bill(log *event.Log, purpose string, response llm.Response, failure error) error {
	if failure != nil && response.Cost == 0 {
		return nil
	}
	return log.Append(event.SideCall{
		Purpose:     purpose,
		Model:       response.Model,
		Usage:       response.Usage,
		Cost:        response.Cost,
		CostGuessed: response.CostGuessed,
	})
}

func (c *Conversation) condense(ctx context.Context, messages []llm.Message, keep int, cause pressure) error {
	summary, err := c.summarize(ctx, messages[:keep], cause)
	if err != nil {
		return err
	}
	keepFrom := read(c, func(r *replay) int {
		if keep == len(messages) {
			return r.seen
		}
		return r.history.Seq(keep)
	})
	return c.log.Append(event.Condensation{KeepFrom: keepFrom, Summary: summary, Overflow: cause == overflow})
}

// summarize falls back on an outline, so that a side call never ends the work. A
// summary that was cut off would silently lose its end, where the next steps stand.
func (c *Conversation) summarize(ctx context.Context, messages []llm.Message, cause pressure) (string, error) {
	model := c.agent.model
	request := condenser.SummaryRequest(messages, model.Info(), cause == money)
	response, err := c.budget.Complete(ctx, model, request, llm.EstimateTokens(request))
	if err := bill(c.log, request.Purpose, response, err); err != nil {
		return "", err
	}
	if _, exhausted := errors.AsType[*budget.Exhausted](err); exhausted || err != nil && ctx.Err() != nil {
		return "", err
	}
	whole := cmp.Or(response.Stop, llm.StopComplete) == llm.StopComplete
	if err == nil && whole && strings.TrimSpace(response.Message.Text) != "" {
		return response.Message.Text, nil
	}
	earlier := read(c, func(r *replay) string { return r.history.Summary() })
	return condenser.Outline(earlier, messages, model.Info()), nil
}

// cacheKey sends requests with the same beginning to the same cache.
func cacheKey(request llm.Request) string {
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, request.System, request.Messages[0].Text) // a hash never fails
	return fmt.Sprintf("%x", hash.Sum64())
}
