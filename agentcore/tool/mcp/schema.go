package mcp

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// maxParts bounds the work on a schema whose references go round in a circle.
const maxParts = 1000

type object = map[string]any

// plainSchema returns a schema whose root is one object with properties, which
// is all that providers accept. Where the root was a choice, each alternative's
// properties become optional, and forms lists what each alternative requires.
func plainSchema(root object) (schema object, forms []string) {
	m := merger{root: root, properties: map[string][]any{}}
	required := m.add(root)

	schema = maps.Clone(root)
	for _, keyword := range []string{
		"$schema", "$ref", "oneOf", "anyOf", "allOf", "not", "if", "then", "else", "enum", "const", "required",
	} {
		delete(schema, keyword)
	}
	properties := object{}
	for name, versions := range m.properties {
		properties[name] = versions[0]
		if len(versions) > 1 {
			properties[name] = object{"anyOf": versions}
		}
	}
	schema["type"] = "object"
	schema["properties"] = properties
	if len(required) > 0 {
		schema["required"] = required
	}
	return schema, m.forms
}

// merger gathers the properties of all the parts of a root schema.
type merger struct {
	root       object
	properties map[string][]any // each way in which a property is declared
	forms      []string
	parts      int
}

// add takes in a part, and returns the names that it always requires.
func (m *merger) add(value any) (required []string) {
	part, _ := value.(object)
	m.parts++
	if part == nil || m.parts > maxParts {
		return nil
	}
	m.addProperties(part)
	for _, name := range list(part["required"]) {
		if name, ok := name.(string); ok {
			required = append(required, name)
		}
	}
	if reference, ok := part["$ref"].(string); ok {
		required = append(required, m.add(m.lookUp(reference))...)
	}
	for _, each := range list(part["allOf"]) {
		required = append(required, m.add(each)...)
	}
	for _, alternative := range slices.Concat(list(part["oneOf"]), list(part["anyOf"])) {
		form := strings.Join(m.add(alternative), " and ")
		if form != "" && !slices.Contains(m.forms, form) {
			m.forms = append(m.forms, form)
		}
	}
	m.add(part["then"])
	m.add(part["else"])
	slices.Sort(required)
	return slices.Compact(required)
}

func (m *merger) addProperties(part object) {
	properties, _ := part["properties"].(object)
	for name, property := range properties {
		same := func(known any) bool { return reflect.DeepEqual(known, property) }
		if !slices.ContainsFunc(m.properties[name], same) {
			m.properties[name] = append(m.properties[name], property)
		}
	}
}

// lookUp follows a reference such as #/$defs/Query.
func (m *merger) lookUp(reference string) any {
	var found any = m.root
	for key := range strings.SplitSeq(strings.TrimPrefix(reference, "#/"), "/") {
		parent, _ := found.(object)
		found = parent[key]
	}
	return found
}

func list(value any) []any {
	items, _ := value.([]any)
	return items
}
