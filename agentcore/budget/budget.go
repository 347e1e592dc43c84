// Package budget holds a conversation, its side calls and its sub-agents to
// one limit on model calls and one on cost.
package budget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// The names of the limits, which are also the settings that raise them.
const (
	MaxIterations = "max-iterations"
	MaxCost       = "max-cost"
	Timeout       = "timeout"
)

const (
	// smallestReply is the fewest output tokens that are worth a call.
	smallestReply = 512
	// assumedReply is the output limit of a model that states none.
	assumedReply = 32_000
)

// Exhausted is the error for a call that a limit does not allow.
type Exhausted struct {
	Limit  string
	Detail string
}

func (e *Exhausted) Error() string { return e.Detail }

// Amount is a number of model calls and of dollars.
type Amount struct {
	Steps int
	Cost  float64
}

// Budget admits a model call only if the limits would hold even with a cold
// cache and the longest reply. It is safe for concurrent use.
type Budget struct {
	limit  Amount
	parent *Budget

	mu       sync.Mutex
	spent    Amount
	reserved Amount
	dearest  float64       // the worst case of the latest call's prompt
	settled  chan struct{} // closed when a call in flight ends
}

// New returns a budget of which some is spent. A zero in limit means no limit.
func New(limit, spent Amount) *Budget {
	return &Budget{limit: limit, spent: spent, settled: make(chan struct{})}
}

// Share returns the budget of a sub-agent: at most steps calls, all paid from b.
func (b *Budget) Share(steps int) *Budget {
	share := New(Amount{Steps: steps}, Amount{})
	share.parent = b
	return share
}

// Complete makes a model call of about promptTokens within the budget, or
// returns *Exhausted. A call that fails counts only if it cost something.
func (b *Budget) Complete(ctx context.Context, model llm.Model, request llm.Request, promptTokens int) (llm.Response, error) {
	held, err := b.reserve(ctx, model.Info(), &request, promptTokens)
	if err != nil {
		return llm.Response{}, err
	}
	// A failed attempt that was billed may leave too little for the next.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if b.limit.Cost > 0 {
		request.Wasted = func(dollars float64) {
			b.mu.Lock()
			defer b.mu.Unlock()
			held, b.reserved.Cost = held+dollars, b.reserved.Cost+dollars
			if b.spent.Cost+b.reserved.Cost > b.limit.Cost {
				stop(&Exhausted{MaxCost, fmt.Sprintf("a reply broke off, and another attempt could pass the limit of $%g", b.limit.Cost)})
			}
		}
	}
	var response llm.Response
	if b.parent != nil {
		response, err = b.parent.Complete(ctx, model, request, promptTokens)
	} else {
		response, err = model.Complete(ctx, request)
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	b.reserved = Amount{b.reserved.Steps - 1, b.reserved.Cost - held}
	if exhausted, ok := errors.AsType[*Exhausted](context.Cause(ctx)); ok && err != nil {
		err = exhausted
	}
	if err == nil || response.Cost > 0 {
		b.spent = Amount{b.spent.Steps + 1, b.spent.Cost + response.Cost}
	}
	close(b.settled)
	b.settled = make(chan struct{})
	return response, err
}

// reserve waits for calls in flight while only they stand in the way.
func (b *Budget) reserve(ctx context.Context, info llm.Info, request *llm.Request, promptTokens int) (float64, error) {
	longest, price := cmp.Or(request.OutputLimit(info), assumedReply), info.Price.At(promptTokens)
	prompt := float64(promptTokens) * max(price.Input, price.CacheWrite) / 1e6
	for {
		b.mu.Lock()
		output, err := b.admit(prompt, price.Output/1e6, longest)
		alone, settled := b.reserved.Steps == 0, b.settled
		if err == nil && (alone || output == longest) {
			held := prompt + float64(output)*price.Output/1e6
			b.reserved, b.dearest = Amount{b.reserved.Steps + 1, b.reserved.Cost + held}, prompt
			b.mu.Unlock()
			if b.limit.Cost > 0 { // a model that stands in may have a higher limit of its own
				request.MaxOutputTokens = output
			}
			return held, nil
		}
		b.mu.Unlock()
		if alone {
			return 0, err
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

// admit returns how many output tokens the budget can pay for.
func (b *Budget) admit(promptCost, tokenCost float64, longest int) (int, error) {
	if b.limit.Steps > 0 && b.spent.Steps+b.reserved.Steps >= b.limit.Steps {
		return 0, &Exhausted{MaxIterations, fmt.Sprintf("the limit of %d steps was reached", b.limit.Steps)}
	}
	if b.limit.Cost == 0 {
		return longest, nil
	}
	left := b.limit.Cost - b.spent.Cost - b.reserved.Cost - promptCost
	if left < tokenCost*float64(min(smallestReply, longest)) {
		return 0, &Exhausted{MaxCost, fmt.Sprintf("$%.2f is spent, and another step could pass the limit of $%g", b.spent.Cost, b.limit.Cost)}
	}
	if left >= tokenCost*float64(longest) {
		return longest, nil
	}
	return int(left / tokenCost), nil
}

// Near names the limit that leaves room for only a few more steps, if any.
func (b *Budget) Near() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.spent.Steps == 0:
		return ""
	case b.limit.Steps > 0 && b.limit.Steps-b.spent.Steps <= min(5, (b.limit.Steps+4)/5):
		return MaxIterations
	case b.limit.Cost > 0 && b.spent.Cost+b.dearest >= 0.85*b.limit.Cost:
		return MaxCost
	case b.parent != nil:
		return b.parent.Near()
	}
	return ""
}
