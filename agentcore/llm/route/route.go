// Package route makes one model out of several. A history passes safely between
// them, because each ignores the reasoning that another wrote.
package route

import (
	"cmp"
	"context"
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
	return len(message.Images) > 0 || slices.ContainsFunc(message.Results, func(result llm.Result) bool { return len(result.Images) > 0 })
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
// cannot answer them.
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

func (s *sideCalls) Complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	if request.Purpose != s.purpose {
		return s.group[0].Complete(ctx, request)
	}
	response, err := s.group[1].Complete(ctx, request)
	if llm.KindOf(err) == "" {
		return response, err
	}
	return takeOver(ctx, s.group[0], request, response)
}

// takeOver has model answer a request that another failed at, and keeps that one's cost.
func takeOver(ctx context.Context, model llm.Model, request llm.Request, failed llm.Response) (llm.Response, error) {
	response, err := model.Complete(ctx, request)
	response.Cost += failed.Cost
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
		info.Price = llm.Price{
			Input:      max(info.Price.Input, other.Price.Input),
			CacheRead:  max(info.Price.CacheRead, other.Price.CacheRead),
			CacheWrite: max(info.Price.CacheWrite, other.Price.CacheWrite),
			Output:     max(info.Price.Output, other.Price.Output),
			LongPrompt: min(cmp.Or(info.Price.LongPrompt, other.Price.LongPrompt), cmp.Or(other.Price.LongPrompt, info.Price.LongPrompt)),
		}
	}
	return info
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
