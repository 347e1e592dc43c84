//go:build integration

package githubtest

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

// sections is two levels of a JSON document, with the rest left unparsed.
type sections map[string]map[string]json.RawMessage

// openAPI loads the description once, cut to the routes that the fake serves.
var openAPI = sync.OnceValues(func() (*openapi3.T, error) {
	content, err := readDescription("openapi/generated/api.github.com.json")
	if err != nil {
		return nil, err
	}
	content, err = prune(content, fakegithub.Routes())
	if err != nil {
		return nil, err
	}
	spec, err := openapi3.NewLoader().LoadFromData(content)
	if err != nil {
		return nil, err
	}
	correct(spec)
	return spec, nil
})

// correct mends the description where it rules out what GitHub does send.
func correct(spec *openapi3.T) {
	schemas := spec.Components.Schemas
	allowNull := func(object *openapi3.SchemaRef, field string) {
		changed := *object.Value.Properties[field].Value
		changed.Nullable = true
		object.Value.Properties[field] = changed.NewRef()
	}
	// A head whose fork was deleted has no repository.
	allowNull(schemas["pull-request"].Value.Properties["head"], "repo")
	allowNull(schemas["pull-request-simple"].Value.Properties["head"], "repo")
	// An outdated comment, or one on a whole file, has no line.
	allowNull(schemas["pull-request-review-comment"], "line")
	allowNull(schemas["review-comment"], "line")
	// An App is installed on an account or an enterprise, not on both at once.
	account := schemas["installation"].Value.Properties["account"].Value
	account.AnyOf, account.AllOf = append(account.AnyOf, account.AllOf...), nil
}

// prune keeps some operations and the components that they reach.
func prune(description []byte, routes []string) ([]byte, error) {
	var whole struct{ Paths, Components sections }
	if err := json.Unmarshal(description, &whole); err != nil {
		return nil, err
	}
	p := pruner{all: whole.Components, kept: map[string]map[string]any{}}
	paths := map[string]map[string]any{}
	for _, route := range routes {
		method, path, _ := strings.Cut(route, " ")
		method = strings.ToLower(method)
		if whole.Paths[path][method] == nil {
			return nil, fmt.Errorf("the fake serves %s, which GitHub does not describe", route)
		}
		p.keep(paths, path, method, whole.Paths[path][method])
	}
	info := map[string]string{"title": "GitHub", "version": "pruned"}
	return json.Marshal(map[string]any{"openapi": "3.0.3", "info": info, "paths": paths, "components": p.kept})
}

type pruner struct {
	all  sections
	kept map[string]map[string]any
}

func (p pruner) keep(into map[string]map[string]any, section, name string, raw json.RawMessage) {
	if into[section] == nil {
		into[section] = map[string]any{}
	}
	var value any
	if into[section][name] == nil && json.Unmarshal(raw, &value) == nil {
		into[section][name] = value
		p.follow(value)
	}
}

func (p pruner) follow(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			p.follow(item)
		}
	case map[string]any:
		delete(value, "examples")
		if ref, ok := value["$ref"].(string); ok {
			section, name, _ := strings.Cut(strings.TrimPrefix(ref, "#/components/"), "/")
			p.keep(p.kept, section, name, p.all[section][name])
		}
		for _, child := range value {
			p.follow(child)
		}
	}
}
