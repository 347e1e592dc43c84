package budget_test

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/budget"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
)

func TestParallelCallersNeverPassALimit(t *testing.T) {
	const promptTokens, longest = 20_000, 8_000
	info := llm.Info{MaxOutputTokens: longest, Price: llm.Price{Input: 1.5, CacheWrite: 1.875, Output: 10, LongPrompt: promptTokens - 1}}
	dearest := func(request llm.Request) (llm.Response, error) {
		// A model that stands in may write more than the main one can.
		usage := llm.Usage{CacheWrite: promptTokens, Output: cmp.Or(request.MaxOutputTokens, 4*longest)}
		return llm.Response{Message: llm.Message{Text: "ok"}, Usage: usage, Cost: info.Price.Cost(usage)}, nil
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		limit := budget.Amount{Steps: 1 + random.IntN(20), Cost: 0.01 + 3*random.Float64()}
		shared, model := budget.New(limit, budget.Amount{}), llmtest.New().WithInfo(info).ThenAlways(dearest)
		var spent budget.Amount
		var mu sync.Mutex
		var callers sync.WaitGroup
		for range 4 {
			callers.Go(func() {
				for {
					response, err := shared.Complete(t.Context(), model, llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "go"}}}, promptTokens)
					if _, exhausted := errors.AsType[*budget.Exhausted](err); err != nil {
						if !exhausted {
							t.Error(err)
						}
						return
					}
					mu.Lock()
					spent = budget.Amount{Steps: spent.Steps + 1, Cost: spent.Cost + response.Cost}
					mu.Unlock()
				}
			})
		}
		callers.Wait()
		if spent.Steps > limit.Steps || spent.Cost > limit.Cost+1e-9 {
			t.Fatalf("spent %+v of %+v", spent, limit)
		}
		if smallestCall := 0.083; spent.Steps < limit.Steps && limit.Cost-spent.Cost > smallestCall {
			t.Fatalf("stopped early, at %+v of %+v", spent, limit)
		}
	}
}
