package tool

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// maxProblems bounds the feedback on one call.
const maxProblems = 8

// Decode reads a call's arguments as the tool that New makes for A would, but does not validate them.
func Decode[A any](text string) (arguments A, err error) {
	schema, _, err := deriveSchema(reflect.TypeFor[A]())
	if err != nil {
		return arguments, err
	}
	err = decodeArguments(text, schema, &arguments)
	return arguments, err
}

// decodeArguments reports every fault at once, each by its path, so that one
// more step mends them all. The schema library stops at the first, and names
// a place in the schema instead.
func decodeArguments(text string, schema *jsonschema.Schema, into any) error {
	value, err := parseJSON(cmp.Or(strings.TrimSpace(text), "{}"))
	if err != nil {
		return fmt.Errorf("the arguments are not valid JSON: %w", err)
	}
	repairer, repairs := into.(interface{ Repair(map[string]any) })
	if object, ok := value.(map[string]any); ok && repairs {
		repairer.Repair(object)
	}
	var c checker
	value = c.check("", value, schema)
	if len(c.problems) > 0 {
		return errors.New(strings.Join(c.problems[:min(len(c.problems), maxProblems)], "; "))
	}
	checked, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(checked, into)
}

func parseJSON(text string) (any, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more text follows the first value")
	}
	return value, nil
}

type checker struct{ problems []string }

func (c *checker) reportf(format string, values ...any) {
	c.problems = append(c.problems, fmt.Sprintf(format, values...))
}

// check returns value in the form that schema asks for.
func (c *checker) check(path string, value any, schema *jsonschema.Schema) any {
	if schema.Type == "" {
		return value
	}
	value = coerce(value, schema.Type)
	if got := typeOf(value); got != schema.Type && (got != "integer" || schema.Type != "number") {
		c.reportf("%s must be of type %s, not %s", cmp.Or(path, "the arguments"), schema.Type, got)
		return nil
	}
	switch value := value.(type) {
	case map[string]any:
		c.checkObject(path, value, schema)
	case []any:
		for i, item := range value {
			value[i] = c.check(fmt.Sprintf("%s[%d]", path, i), item, schema.Items)
		}
	case string:
		if len(schema.Enum) > 0 && !slices.Contains(schema.Enum, any(value)) {
			c.reportf("%s must be one of %q, not %.40q", path, schema.Enum, value)
		}
	}
	return value
}

func (c *checker) checkObject(path string, object map[string]any, schema *jsonschema.Schema) {
	if path != "" {
		path += "."
	}
	for _, name := range schema.Required {
		if object[name] == nil {
			c.reportf("%s%s is required%s", path, name, listForm(schema.Properties[name]))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		property := cmp.Or(schema.Properties[name], schema.AdditionalProperties)
		switch value := object[name]; {
		case value == nil, property == nil && isEmpty(value):
			delete(object, name)
		case property == nil:
			c.reportf("%s%.40s is unknown (known: %s)", path, name, strings.Join(schema.PropertyOrder, ", "))
		case value == "" && len(property.Enum) > 0 && !slices.Contains(schema.Required, name):
			delete(object, name)
		default:
			object[name] = c.check(path+name, value, property)
		}
	}
}

// isEmpty is not true of false or 0, which may ask for something.
func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == ""
}

// listForm shows how to write a list of objects, which a small model does not
// work out from its schema.
func listForm(schema *jsonschema.Schema) string {
	if schema == nil || schema.Items == nil || len(schema.Items.Required) == 0 {
		return ""
	}
	return `, as [{"` + strings.Join(schema.Items.Required, `": …, "`) + `": …}]`
}

// coerce mends the slips that have one meaning: a value sent as a string of
// JSON, and a whole number written as 60.0.
func coerce(value any, want string) any {
	if text, ok := value.(string); ok && want != "string" {
		if inner, err := parseJSON(text); err == nil {
			value = inner
		}
	}
	if number, ok := value.(json.Number); ok && want == "integer" && typeOf(value) != want {
		if f, err := number.Float64(); err == nil {
			value = json.Number(strconv.FormatFloat(f, 'f', -1, 64))
		}
	}
	return value
}

func typeOf(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	case json.Number:
		if strings.ContainsAny(string(value), ".eE") {
			return "number"
		}
		return "integer"
	}
	return "null"
}
