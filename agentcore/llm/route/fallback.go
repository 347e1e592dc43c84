package route

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// rest is how long a model that failed is left alone. Going back at every step
// would wait out its retries each time, and let the spare's cache go cold.
const rest = 5 * time.Minute

// Fallback uses spare while main is down or out of credit. A wrong key, a wrong
// request, a refusal and a history that is too long are reported, not hidden.
func Fallback(main, spare llm.Model) llm.Model { return &fallback{group: group{main, spare}} }

type fallback struct {
	group
	mu        sync.Mutex
	restUntil time.Time
}

func (f *fallback) Complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	first, second := f.group[0], f.group[1]
	resting := f.resting()
	if resting {
		first, second = second, first
	}
	response, outage := first.Complete(ctx, request)
	if !down(outage) {
		return response, outage
	}
	response, err := takeOver(ctx, second, request, response)
	if down(err) {
		return response, fmt.Errorf("%w; and then %w", outage, err)
	}
	f.setResting(!resting)
	return response, err
}

// Check passes while main is down, if spare is not.
func (f *fallback) Check(ctx context.Context) error {
	err := f.group.Check(ctx)
	if llm.KindOf(err) == llm.Unavailable && llm.Check(ctx, f.group[1]) == nil {
		f.setResting(true)
		return nil
	}
	return err
}

func down(err error) bool {
	return llm.KindOf(err) == llm.Unavailable || llm.KindOf(err) == llm.NoCredit
}

func (f *fallback) resting() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return time.Now().Before(f.restUntil)
}

func (f *fallback) setResting(resting bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.restUntil = time.Time{}
	if resting {
		f.restUntil = time.Now().Add(rest)
	}
}
