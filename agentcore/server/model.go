package server

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

func (s *Server) newAgent(spec agentcore.Spec) (_ *agentcore.Agent, err error) {
	spec.Model, err = offered(spec.Model, s.config.Model)
	if err != nil {
		return nil, err
	}
	return agentcore.NewAgent(spec, s.config.Options...)
}

// offered returns the model that a client asks for, at the operator's address
// and with the operator's key. A client chooses a name and tunes the model; it
// never chooses where a request goes.
func offered(asked, own llm.Spec) (llm.Spec, error) {
	if asked == (llm.Spec{}) {
		return own, nil
	}
	asked.Model = cmp.Or(asked.Model, own.Model)
	source := sourceOf(asked, &own)
	if source == nil {
		return asked, fmt.Errorf("this server does not offer the model %q there: "+
			"name a model of one of its own providers, such as %q, "+
			"without base_url, api, region or project, or name none", asked.Model, own.Model)
	}
	asked.BaseURL = source.BaseURL
	asked.APIKey = source.APIKey
	asked.API = source.API
	asked.Region, asked.Project = source.Region, source.Project
	for _, role := range roles(&asked) {
		if *role != nil {
			other, err := offered(**role, own)
			if err != nil {
				return asked, err
			}
			*role = &other
		}
	}
	return asked, nil
}

// sourceOf finds the operator's model that has the provider, and any address, that is asked for.
func sourceOf(asked llm.Spec, own *llm.Spec) *llm.Spec {
	if own == nil {
		return nil
	}
	agrees := func(asked, own string) bool { return asked == "" || asked == own }
	if providerOf(asked) == providerOf(*own) && agrees(asked.BaseURL, own.BaseURL) &&
		agrees(string(asked.API), string(own.API)) &&
		agrees(asked.Region, own.Region) && agrees(asked.Project, own.Project) {
		return own
	}
	for _, role := range roles(own) {
		if source := sourceOf(asked, *role); source != nil {
			return source
		}
	}
	return nil
}

// roles finds the models within a spec by their type, so that a new role cannot go unchecked.
func roles(spec *llm.Spec) (found []**llm.Spec) {
	for _, field := range reflect.ValueOf(spec).Elem().Fields() {
		if role, ok := field.Addr().Interface().(**llm.Spec); ok {
			found = append(found, role)
		}
	}
	return found
}

func providerOf(spec llm.Spec) string {
	provider, _, _ := strings.Cut(spec.Model, "/")
	return provider
}
