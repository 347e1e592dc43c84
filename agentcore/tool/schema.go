package tool

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

func deriveSchema(arguments reflect.Type) (*jsonschema.Schema, json.RawMessage, error) {
	if arguments.Kind() != reflect.Struct {
		return nil, nil, fmt.Errorf("the arguments must be a struct, not %v", arguments)
	}
	schema, err := jsonschema.ForType(arguments, &jsonschema.ForOptions{
		TypeSchemas: map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): {}},
	})
	if err != nil {
		return nil, nil, err
	}
	minimise(schema, arguments)
	encoded, err := json.Marshal(schema)
	return schema, encoded, err
}

// minimise drops what the model need not be told, since a schema is paid for
// at every step, and adds the values of enum tags.
func minimise(schema *jsonschema.Schema, t reflect.Type) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if len(schema.Types) == 2 && schema.Types[0] == "null" {
		schema.Type, schema.Types = schema.Types[1], nil
	}
	switch {
	case schema.Items != nil:
		minimise(schema.Items, t.Elem())
	case schema.Type == "object" && t.Kind() == reflect.Map:
		minimise(schema.AdditionalProperties, t.Elem())
	case schema.Type == "object":
		minimiseStruct(schema, t)
	}
}

func minimiseStruct(schema *jsonschema.Schema, t reflect.Type) {
	schema.AdditionalProperties = nil
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{} // OpenAI refuses an object without them
	}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := schema.Properties[cmp.Or(name, field.Name)]
		if property == nil || field.Anonymous || !field.IsExported() {
			continue
		}
		minimise(property, field.Type)
		if values, ok := field.Tag.Lookup("enum"); ok {
			for value := range strings.SplitSeq(values, ",") {
				property.Enum = append(property.Enum, value)
			}
		}
	}
}
