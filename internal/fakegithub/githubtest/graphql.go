//go:build integration

package githubtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"
	"github.com/vektah/gqlparser/v2/validator/rules"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

var graphQLSchema = sync.OnceValues(func() (*ast.Schema, error) {
	content, err := readDescription("graphql-schema/schema.graphql")
	if err != nil {
		return nil, err
	}
	document, err := parser.ParseSchemas(validator.Prelude, &ast.Source{Name: "schema.graphql", Input: string(content)})
	if err != nil {
		return nil, err
	}
	// GitHub deprecates fields that their interfaces keep, which gqlparser
	// refuses. Directives on fields play no part in checking a query.
	for _, definition := range document.Definitions {
		for _, field := range definition.Fields {
			field.Directives = nil
		}
	}
	return validator.ValidateSchemaDocument(document)
})

func validateGraphQL(e fakegithub.Exchange) error {
	schema, err := graphQLSchema()
	if err != nil {
		return err
	}
	var request struct {
		Query, OperationName string
		Variables            map[string]any
	}
	var response struct{ Data map[string]any }
	if err := json.Unmarshal([]byte(e.Body), &request); err != nil {
		return err
	}
	if err := json.Unmarshal(e.ResponseBody, &response); err != nil {
		return err
	}
	checks := rules.NewDefaultRules()
	if strings.HasPrefix(e.HTTP.UserAgent(), "GitHub CLI") {
		// gh's own queries break this rule of the GraphQL specification.
		checks.RemoveRule(rules.OverlappingFieldsCanBeMergedRule.Name)
	}
	document, faults := gqlparser.LoadQueryWithRules(schema, request.Query, checks)
	if len(faults) > 0 {
		return faults
	}
	operation := document.Operations.ForName(request.OperationName)
	if operation == nil {
		return fmt.Errorf("no operation named %q", request.OperationName)
	}
	if _, err := validator.VariableValues(schema, operation, request.Variables); err != nil {
		return err
	}
	return shape{schema}.object(response.Data, operation.SelectionSet, "data")
}

// shape checks that the values in an answer have the types of their fields.
type shape struct{ schema *ast.Schema }

func (s shape) object(data map[string]any, selections ast.SelectionSet, path string) (err error) {
	for _, selection := range selections {
		switch selection := selection.(type) {
		case *ast.Field:
			if value, present := data[selection.Alias]; present {
				err = errors.Join(err, s.value(value, selection.Definition.Type, selection, path+"."+selection.Alias))
			}
		case *ast.InlineFragment:
			err = errors.Join(err, s.fragment(data, selection.TypeCondition, selection.SelectionSet, path))
		case *ast.FragmentSpread:
			err = errors.Join(err, s.fragment(data, selection.Definition.TypeCondition, selection.Definition.SelectionSet, path))
		}
	}
	return err
}

func (s shape) fragment(data map[string]any, on string, selections ast.SelectionSet, path string) error {
	if on != "" && !s.mayBe(s.schema.Types[on], data["__typename"]) {
		return nil
	}
	return s.object(data, selections, path)
}

func (s shape) value(value any, t *ast.Type, field *ast.Field, path string) error {
	list, isList := value.([]any)
	fields, isObject := value.(map[string]any)
	definition := s.schema.Types[t.Name()]
	switch {
	case value == nil && !t.NonNull:
		return nil
	case t.Elem != nil && isList:
		for i, item := range list {
			if err := s.value(item, t.Elem, field, fmt.Sprint(path, ".", i)); err != nil {
				return err
			}
		}
		return nil
	case t.Elem == nil && isObject && s.mayBe(definition, fields["__typename"]):
		return s.object(fields, field.SelectionSet, path)
	case t.Elem == nil && isLeaf(value, definition):
		return nil
	}
	return fmt.Errorf("%s is %.100v, which is not a %s", path, fmt.Sprint(value), t)
}

func (s shape) mayBe(definition *ast.Definition, typename any) bool {
	named := func(d *ast.Definition) bool { return d.Name == typename }
	return definition.IsCompositeType() &&
		(typename == nil || slices.ContainsFunc(s.schema.GetPossibleTypes(definition), named))
}

func isLeaf(value any, definition *ast.Definition) bool {
	switch value := value.(type) {
	case bool:
		return definition.Name == "Boolean"
	case float64:
		return definition.Name == "Float" || definition.Name == "Int" && value == math.Trunc(value)
	case string:
		if definition.Name == "DateTime" {
			_, err := time.Parse(time.RFC3339, value)
			return err == nil
		}
		return definition.EnumValues.ForName(value) != nil ||
			definition.Kind == ast.Scalar && !slices.Contains([]string{"Boolean", "Float", "Int"}, definition.Name)
	}
	return false
}
