// Package route makes one model out of several. A history passes safely between
// them, because each ignores the reasoning that another wrote.
package route

import (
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

func (s *sideCalls) Info() llm.Info { return s.group[0].Info() }

func (s *sideCalls) Complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	if request.Purpose == s.purpose {
		if response, err := s.group[1].Complete(ctx, request); llm.KindOf(err) == "" {
			return response, err
		}
	}
	return s.group[0].Complete(ctx, request)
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
		}
	}
	return info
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
