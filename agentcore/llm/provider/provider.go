// Package provider turns an [llm.Spec] into a model that can be called: one of
// Anthropic, OpenAI, Google, a cloud, a gateway or a local server.
package provider

import (
	"errors"
	"os"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/chat"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/gemini"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/messages"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/responses"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
	"github.com/issueresolver/issue-resolver/agentcore/llm/route"
)

const maxDepth = 4

// Open returns the model that a spec names, with its fallback and routes. It
// finds the mistakes that show without asking the provider, and [llm.Check] finds
// the rest.
func Open(spec llm.Spec) (llm.Model, error) {
	return open(spec, nil, maxDepth)
}

func open(spec llm.Spec, parent *place, depth int) (llm.Model, error) {
	if depth < 0 {
		return nil, errors.New("the models that stand in for one another are nested more than four deep")
	}
	env := environment(os.Getenv)
	p, err := locate(spec, parent, env)
	if err != nil {
		return nil, err
	}
	if p.Headers == "" {
		p.Headers = env.headersFor(p)
	}
	if err := p.check(env); err != nil {
		return nil, err
	}
	var model llm.Model
	model, err = newModel(p, env)
	if err != nil {
		return nil, err
	}
	var others [3]llm.Model
	for i, role := range roles(&spec) {
		if *role.spec != nil {
			others[i], err = open(**role.spec, &p, depth-1)
			if err != nil {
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

func adapt(p place, env environment) (wire.Adapter, error) {
	target := p.target()
	switch {
	case p.host.name == "bedrock":
		return onBedrock(p, target)
	case p.host.name == "vertex":
		return onVertex(p, target)
	case p.api() == llm.Messages && p.usesIdentity:
		return messages.New(target, env.anthropicIdentity(p)), nil
	case p.api() == llm.Messages:
		return messages.New(target), nil
	case p.api() == llm.Gemini:
		return gemini.New(target, nil)
	}
	identity, err := env.openAIIdentity(p)
	if err != nil {
		return nil, err
	}
	if p.api() == llm.Responses {
		return responses.New(wire.NewOpenAI(target, identity)), nil
	}
	return chat.New(wire.NewOpenAI(target, identity)), nil
}
