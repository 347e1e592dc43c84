// Package budget holds a conversation, its side calls and its sub-agents to
// one limit on model calls and one on cost.
package budget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/event"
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
	// spareShare of the limit is kept for the steps that wrap the work up.
	spareShare = 0.025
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
	// Guessed says that some of Cost comes from a price that is a guess.
	Guessed bool
}

// Budget admits a model call only if the limits would hold even with a cold
// cache and the longest reply. It is safe for concurrent use.
type Budget struct {
	limit  Amount
	parent *Budget

	mu       sync.Mutex
	spent    Amount
	reserved Amount
	dearest  float64       // the worst case of the latest prompt
	recent   [2]float64    // what the latest two steps cost
	settled  chan struct{} // closed when a call in flight ends
}

// New returns a budget of which some is spent. A zero in limit means no limit.
func New(limit, spent Amount) *Budget {
	return &Budget{limit: limit, spent: spent, settled: make(chan struct{})}
}

// Within is New for a budget whose calls are also paid from parent, unless that is nil.
func Within(parent *Budget, limit, spent Amount) *Budget {
	b := New(limit, spent)
	b.parent = parent
	return b
}

// Share returns the budget of a sub-agent: at most steps calls, all paid from b.
func (b *Budget) Share(steps int) *Budget { return Within(b, Amount{Steps: steps}, Amount{}) }

// Complete makes a model call of about promptTokens within the budget, or
// returns *Exhausted. A call that fails counts only if it cost something.
func (b *Budget) Complete(
	ctx context.Context, model llm.Model, request llm.Request, promptTokens int,
) (llm.Response, error) {
	held, output, err := b.reserve(ctx, model.Info(), request, promptTokens)
	if err != nil {
		return llm.Response{}, err
	}
	// A failed attempt that was billed may leave too little for the next.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if b.limit.Cost > 0 {
		request.MaxOutputTokens = output // a model that stands in may have a higher limit of its own
		tellShare := request.Wasted
		request.Wasted = func(dollars float64) {
			if tellShare != nil {
				tellShare(dollars)
			}
			held += dollars
			if err := b.waste(dollars); err != nil {
				stop(err)
			}
		}
	}
	var response llm.Response
	if b.parent != nil {
		response, err = b.parent.Complete(ctx, model, request, promptTokens)
	} else {
		response, err = model.Complete(ctx, request)
	}
	if exhausted, ok := errors.AsType[*Exhausted](context.Cause(ctx)); ok && err != nil {
		err = exhausted
	}
	b.settle(held, request, response, err)
	return response, err
}

func (b *Budget) waste(dollars float64) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reserved.Cost += dollars
	if b.spent.Cost+b.reserved.Cost <= b.limit.Cost {
		return nil
	}
	detail := fmt.Sprintf("a reply broke off, and another attempt could pass the limit of $%g", b.limit.Cost)
	return &Exhausted{MaxCost, detail}
}

func (b *Budget) settle(held float64, request llm.Request, response llm.Response, failure error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reserved.Steps--
	b.reserved.Cost -= held
	if failure == nil || response.Cost > 0 {
		b.spent.Steps++
		b.spent.Cost += response.Cost
		b.spent.Guessed = b.spent.Guessed || response.CostGuessed
	}
	if failure == nil && request.Purpose != llm.PurposeSummary {
		b.recent = [2]float64{b.recent[1], response.Cost}
	}
	close(b.settled)
	b.settled = make(chan struct{})
}

// reserve returns the dollars that it holds, and the output tokens that they pay
// for. It waits for calls in flight while only they stand in the way.
func (b *Budget) reserve(
	ctx context.Context, info llm.Info, request llm.Request, promptTokens int,
) (held float64, output int, err error) {
	longest := cmp.Or(request.OutputLimit(info), assumedReply)
	price := info.Price.At(promptTokens)
	prompt := coldCost(info, promptTokens)
	for {
		b.mu.Lock()
		output, err = b.admit(prompt, price.Output/1e6, longest)
		alone, settled := b.reserved.Steps == 0, b.settled
		if err == nil && (alone || output == longest) {
			held = prompt + float64(output)*price.Output/1e6
			b.reserved.Steps++
			b.reserved.Cost += held
			b.dearest = prompt
			b.mu.Unlock()
			return held, output, nil
		}
		b.mu.Unlock()
		if alone {
			return 0, 0, err
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return 0, 0, ctx.Err()
		}
	}
}

// coldCost is what a prompt costs if none of it is cached.
func coldCost(info llm.Info, promptTokens int) float64 {
	price := info.Price.At(promptTokens)
	return float64(promptTokens) * max(price.Input, price.CacheWrite) / 1e6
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
		spent := event.Totals{Cost: b.spent.Cost, CostGuessed: b.spent.Guessed}.Dollars()
		detail := fmt.Sprintf("%s is spent, and another step could pass the limit of $%g", spent, b.limit.Cost)
		return 0, &Exhausted{MaxCost, detail}
	}
	if left >= tokenCost*float64(longest) {
		return longest, nil
	}
	return int(left / tokenCost), nil
}

// Expect says how long the next prompt is, so that Near judges by it.
func (b *Budget) Expect(info llm.Info, promptTokens int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.dearest = coldCost(info, promptTokens)
}

// short reports whether little is left beside what the next prompt holds back. Of
// two steps it takes the cheaper, so that one cache miss does not end a run early.
func (b *Budget) short() bool {
	spare := max(2*min(b.recent[0], b.recent[1]), spareShare*b.limit.Cost)
	return b.limit.Cost > 0 && b.limit.Cost-b.spent.Cost-b.dearest < spare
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
	case b.short():
		return MaxCost
	case b.parent != nil:
		return b.parent.Near()
	}
	return ""
}
