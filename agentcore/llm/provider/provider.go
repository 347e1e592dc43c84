// Package provider turns an [llm.Spec] into a model that can be called: one of
// Anthropic, OpenAI, Google, a cloud, a gateway or a local server.
package provider

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/chat"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/gemini"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/messages"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/responses"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
	"github.com/issueresolver/issue-resolver/agentcore/llm/route"
	"github.com/issueresolver/issue-resolver/agentcore/llm/texttools"
)

const (
	// A reasoning model can think for minutes without a byte, and a local one can
	// take longer still to read a prompt.
	usualStall = 5 * time.Minute
	localStall = 15 * time.Minute

	usualPatience = 5 * time.Minute
	// shortPatience applies when a fallback is ready to take over.
	shortPatience = 30 * time.Second

	maxDepth = 4
)

// Open returns the model that a spec names, with its fallback and routes. It
// finds every mistake that can be found without the network; [llm.Check] asks
// the provider about the rest.
func Open(spec llm.Spec) (llm.Model, error) {
	go catalogue()
	return open(spec, nil, maxDepth)
}

func open(spec llm.Spec, parent *place, depth int) (llm.Model, error) {
	if depth < 0 {
		return nil, errors.New("the models that stand in for one another are nested more than four deep")
	}
	p, err := resolve(spec, parent, os.Getenv)
	if err != nil {
		return nil, err
	}
	var model llm.Model = &lazy{place: p}
	var others [3]llm.Model
	for i, role := range roles(&spec) {
		if *role.spec != nil {
			if others[i], err = open(**role.spec, &p, depth-1); err != nil {
				return nil, role.blame(err)
			}
		}
	}
	fallback, vision, summary := others[0], others[1], others[2]
	if fallback != nil {
		model = route.Fallback(model, fallback)
	}
	if vision != nil {
		model = route.Images(model, vision)
	}
	if summary != nil {
		model = route.Purpose(route.Purpose(model, llm.PurposeSummary, summary), llm.PurposeDelegate, summary)
	}
	return model, nil
}

// connect also reports whether a local server could not be asked about its model.
func connect(p place) (_ llm.Model, unheard bool) {
	told := askServer(p)
	model := build(p, told)
	switch {
	case p.TextTools || told.lacksTools:
		return texttools.Wrap(model), told.silent
	case p.api() == llm.Chat && (p.host.local || p.host.name == "compatible" || p.imitation()):
		return texttools.Recover(model), told.silent
	}
	return model, told.silent
}

func build(p place, told served) *wire.Model {
	target := wire.Target{Provider: p.host.name, ID: p.id, BaseURL: p.address(), Key: p.APIKey, Sampling: told.sampling}
	model := &wire.Model{Stall: usualStall, Patience: usualPatience, Author: p.Model + "#" + string(p.api())}
	model.CutsSilently = p.host.name == "ollama"
	if p.host.local {
		model.Stall = localStall
	}
	if p.Fallback != nil {
		model.Patience = shortPatience
	}
	if p.api() == llm.Gemini {
		model.RefusedImage = "image/gif"
	}
	model.Stall = cmp.Or(time.Duration(p.StallSeconds*float64(time.Second)), model.Stall)
	model.Patience = cmp.Or(time.Duration(p.RetrySeconds*float64(time.Second)), model.Patience)
	model.Facts, target.Effort = describe(p, told)
	model.Target = target
	var err error
	if model.Adapter, err = adapt(p, target); err != nil {
		model.Adapter = unusable{&llm.Error{Kind: llm.Unauthorized, Message: err.Error()}}
	}
	return model
}

func adapt(p place, target wire.Target) (wire.Adapter, error) {
	switch {
	case p.host.name == "bedrock":
		return onBedrock(p, target)
	case p.host.name == "vertex":
		return onVertex(p, target)
	case p.api() == llm.Messages:
		return messages.New(target), nil
	case p.api() == llm.Responses:
		return responses.New(target), nil
	case p.api() == llm.Gemini:
		return gemini.New(target, nil)
	}
	return chat.New(target), nil
}

// unusable stands for an adapter whose credentials could not be loaded.
type unusable struct{ err error }

func (u unusable) Probe(context.Context) error { return u.err }
func (u unusable) Send(context.Context, llm.Request) (llm.Response, error) {
	return llm.Response{}, u.err
}
