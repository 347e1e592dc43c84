// Package route makes one model out of several. A history passes safely between
// them, because each ignores the reasoning that another wrote.
package route

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// Func sends each request to the model that choose returns: one of others, or
// nil for main.
func Func(choose func(llm.Request) llm.Model, main llm.Model, others ...llm.Model) llm.Model {
	return &router{group(append([]llm.Model{main}, others...)), choose}
}

// Images sends a request to vision if its history has an image.
func Images(main, vision llm.Model) llm.Model {
	return Func(func(request llm.Request) llm.Model {
		if slices.ContainsFunc(request.Messages, hasImage) {
			return vision
		}
		return nil
	}, main, vision)
}

func hasImage(message llm.Message) bool {
	shows := func(result llm.Result) bool { return len(result.Images) > 0 }
	return len(message.Images) > 0 || slices.ContainsFunc(message.Results, shows)
}

type router struct {
	group
	choose func(llm.Request) llm.Model
}

func (r *router) Complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	if chosen := r.choose(request); chosen != nil {
		return chosen.Complete(ctx, request)
	}
	return r.group[0].Complete(ctx, request)
}

// Purpose sends the side calls with this purpose to side, and to main if side
// cannot answer them. A refusal is final.
func Purpose(main llm.Model, purpose string, side llm.Model) llm.Model {
	return &sideCalls{group{main, side}, purpose}
}

type sideCalls struct {
	group
	purpose string
}

// Info leaves out the images that side can see, since it takes no steps.
func (s *sideCalls) Info() llm.Info {
	info := s.group.Info()
	info.SeesImages = s.group[0].Info().SeesImages
	return info
}

func (s *sideCalls) Describe(ctx context.Context) llm.Info {
	s.group.Describe(ctx)
	return s.Info()
}

func (s *sideCalls) Complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	if request.Purpose != s.purpose {
		return s.group[0].Complete(ctx, request)
	}
	response, err := s.group[1].Complete(ctx, request)
	if kind := llm.KindOf(err); kind == "" || kind == llm.Refused {
		return response, err
	}
	return takeOver(ctx, s.group[0], request, response)
}

// takeOver has model answer a request that another failed at, and keeps that one's cost.
func takeOver(ctx context.Context, model llm.Model, request llm.Request, failed llm.Response) (llm.Response, error) {
	response, err := model.Complete(ctx, request)
	response.AddCost(failed)
	return response, err
}

// group is a main model, first, and those that may answer for it.
type group []llm.Model

// Info is the main model's, at the highest prices of any, so that a budget holds
// whichever answers.
func (g group) Info() llm.Info {
	info := g[0].Info()
	for _, model := range g[1:] {
		other := model.Info()
		info.SeesImages = info.SeesImages || other.SeesImages
		info.PriceAssumed = info.PriceAssumed || other.PriceAssumed
		info.Price = dearest(info.Price, other.Price)
	}
	return info
}

func dearest(a, b llm.Price) llm.Price {
	price := llm.Price{
		Input:      max(a.Input, b.Input),
		CacheRead:  max(a.CacheRead, b.CacheRead),
		CacheWrite: max(a.CacheWrite, b.CacheWrite),
		Output:     max(a.Output, b.Output),
		LongPrompt: min(cmp.Or(a.LongPrompt, b.LongPrompt), cmp.Or(b.LongPrompt, a.LongPrompt)),
	}
	if price.LongPrompt > 0 && price.Input > 0 && price.Output > 0 {
		a, b = a.At(math.MaxInt), b.At(math.MaxInt)
		price.LongInput = max(a.Input/price.Input, b.Input/price.Input, 1)
		price.LongOutput = max(a.Output/price.Output, b.Output/price.Output, 1)
	}
	return price
}

func (g group) Describe(ctx context.Context) llm.Info {
	for _, model := range g {
		llm.Describe(ctx, model)
	}
	return g.Info()
}

func (g group) Keys() (keys []string) {
	for _, model := range g {
		keys = append(keys, llm.Keys(model)...)
	}
	return keys
}

// Check reports a wrong setting of any member. An outage of the others is no
// reason not to start.
func (g group) Check(ctx context.Context) error {
	for i, model := range g {
		if err := llm.Check(ctx, model); err != nil && (i == 0 || llm.KindOf(err) != llm.Unavailable) {
			return err
		}
	}
	return nil
}
