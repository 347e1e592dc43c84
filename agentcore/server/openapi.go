package server

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/server/api"
)

type object = map[string]any

// describe returns the OpenAPI description of routes.
func describe(routes []route) (object, error) {
	schemas, err := deriveSchemas()
	paths := map[string]object{}
	for _, route := range routes {
		method, path, _ := strings.Cut(route.pattern, " ")
		if paths[path] == nil {
			paths[path] = object{}
		}
		paths[path][strings.ToLower(method)] = route.operation()
	}
	return object{
		"openapi":  "3.1.0",
		"info":     object{"title": "resolver agent server", "version": "1"},
		"paths":    paths,
		"security": []object{{"key": []string{}}},
		"components": object{
			"schemas": schemas, "securitySchemes": object{"key": object{"type": "http", "scheme": "bearer"}},
		},
	}, err
}

func (r route) operation() object {
	operation := object{
		"operationId": r.name, "summary": r.summary, "parameters": r.parameters(),
		"responses": object{
			strconv.Itoa(r.status): withContent(object{"description": http.StatusText(r.status)}, r.out),
			"default":              withContent(object{"description": "A failure"}, reflect.TypeFor[api.Error]()),
		},
	}
	if r.in != reflect.TypeFor[nothing]() {
		operation["requestBody"] = withContent(object{"required": r.in != reflect.TypeFor[file]()}, r.in)
	}
	if r.public {
		operation["security"] = []object{}
	}
	return operation
}

func (r route) parameters() []object {
	parameters := []object{}
	if strings.Contains(r.pattern, "{id}") {
		parameters = append(parameters, object{
			"name": "id", "in": "path", "required": true, "schema": object{"type": "string"},
		})
	}
	switch r.query {
	case "from":
		parameters = append(parameters, object{"name": "from", "in": "query",
			"schema":      object{"type": "integer", "minimum": 0},
			"description": "The seq of the first event: one more than the last that was read."})
	case "path":
		parameters = append(parameters, object{"name": "path", "in": "query", "required": true,
			"schema":      object{"type": "string"},
			"description": "A relative path starts at the project's folder."})
	}
	return parameters
}

func withContent(holder object, body reflect.Type) object {
	switch body {
	case reflect.TypeFor[nothing]():
	case reflect.TypeFor[file]():
		holder["content"] = object{binaryType: object{}}
	case reflect.TypeFor[object]():
		holder["content"] = object{jsonType: object{"schema": object{"type": "object"}}}
	default:
		holder["content"] = object{jsonType: object{"schema": reference(components()[body])}}
	}
	return holder
}

func reference(name string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "object", Ref: "#/components/schemas/" + name}
}

// components names the types that have a schema of their own.
func components() map[reflect.Type]string {
	named := map[reflect.Type]string{reflect.TypeFor[agentcore.Spec](): "Agent", reflect.TypeFor[llm.Spec](): "Model"}
	for _, value := range []any{
		api.Create{}, api.Secrets{}, api.List{}, api.Conversation{}, api.Message{}, api.Started{}, api.Confirmation{},
		api.Page{}, api.Error{}, agentcore.State{}, event.Event{}, security.Policy{},
	} {
		named[reflect.TypeOf(value)] = reflect.TypeOf(value).Name()
	}
	return named
}

func deriveSchemas() (map[string]*jsonschema.Schema, error) {
	type model llm.Spec // the same fields, which may then refer to Model
	shapes := map[string]reflect.Type{"Model": reflect.TypeFor[model](), "Event": event.JSONType()}
	known := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Description: "Any JSON."},
		reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
		reflect.TypeFor[api.Code]():        oneOf(slices.Sorted(maps.Keys(statuses()))...),
		reflect.TypeFor[event.Status](): oneOf(event.Idle, event.Running, event.Paused, event.Waiting,
			event.Finished, event.Stuck, event.Error),
		reflect.TypeFor[security.Mode](): oneOf(security.ModeNever, security.ModeAlways, security.ModeRisky),
	}
	for t, name := range components() {
		known[t] = reference(name)
	}
	schemas := map[string]*jsonschema.Schema{}
	for t, name := range components() {
		others := maps.Clone(known)
		if shape, ok := shapes[name]; ok {
			t = shape
		}
		delete(others, t)
		schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: others})
		if err != nil {
			return nil, fmt.Errorf("the schema of %s: %w", name, err)
		}
		schemas[name] = schema
	}
	// The server has a default for each of their fields.
	schemas["Agent"].Required, schemas["Model"].Required = nil, nil
	return schemas, nil
}

func oneOf[T ~string](values ...T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}
