package fakegithub

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

// node is a GraphQL object. A field holds a scalar, nil, a node, a list of
// nodes, or a resolver for one of those.
type node struct {
	kinds  string // its type, then the interfaces and unions that it belongs to
	fields object
}

type resolver func(args object) (any, error)

// lazy defers a field that costs something, or that leads back to its parent.
func lazy[T any](value func() T) resolver {
	return func(object) (any, error) { return value(), nil }
}

// execution runs one operation. It needs no schema: a field that the nodes
// lack is refused when it is reached, and githubtest checks the rest.
type execution struct {
	document  *ast.QueryDocument
	operation *ast.OperationDefinition
	variables map[string]any
	errors    []object
	fatal     bool // GitHub would not have run the query at all
}

func parseGraphQL(body []byte) (*execution, error) {
	var in struct {
		Query, OperationName string
		Variables            map[string]any
	}
	if err := json.Unmarshal(body, &in); err != nil {
		return nil, refuse(http.StatusBadRequest, "Problems parsing JSON")
	}
	document, err := parser.ParseQuery(&ast.Source{Input: in.Query})
	if err != nil {
		return nil, fmt.Errorf("parse error: %w", err)
	}
	x := &execution{document: document, operation: document.Operations.ForName(in.OperationName), variables: object{}.with(in.Variables)}
	if x.operation == nil {
		return nil, fmt.Errorf("no operation named %q", in.OperationName)
	}
	for _, v := range x.operation.VariableDefinitions {
		if _, given := x.variables[v.Variable]; !given && v.DefaultValue != nil {
			x.variables[v.Variable], _ = v.DefaultValue.Value(nil)
		}
		if v.Type.NonNull && x.variables[v.Variable] == nil {
			return nil, fmt.Errorf("variable $%s of type %s was provided invalid value", v.Variable, v.Type)
		}
	}
	return x, nil
}

func isMutation(body []byte) bool {
	x, err := parseGraphQL(body)
	return err == nil && x.operation.Operation == ast.Mutation
}

func (c *call) serveGraphQL() error {
	x, err := parseGraphQL(c.body)
	defer c.lock()()
	if err := c.authenticate(); err != nil {
		return err
	}
	if c.who.user == nil || c.who.app != nil {
		return refuse(http.StatusUnauthorized, "This endpoint requires you to be authenticated.")
	}
	err = cmp.Or(c.spend("graphql"), err)
	if r, ok := errors.AsType[*refusal](err); ok && r.kind != rateLimited {
		return r
	}
	if err != nil {
		writeJSON(c.out, http.StatusOK, object{"errors": []object{graphQLError(err)}})
		return nil
	}
	root := c.queryNode()
	if c.Writes {
		root = c.mutationNode()
	}
	writeJSON(c.out, http.StatusOK, x.run(root))
	return nil
}

func graphQLError(err error) object {
	r := asRefusal(err)
	o := object{"message": r.message}
	kinds := map[int]string{http.StatusNotFound: "NOT_FOUND", http.StatusForbidden: "FORBIDDEN", http.StatusUnprocessableEntity: "UNPROCESSABLE"}
	if kind := cmp.Or(r.kind, kinds[r.status]); kind != "" {
		o["type"] = kind
	}
	return o
}

func (x *execution) run(root node) object {
	response := object{"data": x.complete(root, x.operation.SelectionSet, nil)}
	if x.fatal {
		delete(response, "data")
	}
	if x.errors != nil {
		response["errors"] = x.errors
	}
	return response
}

// fail notes an error. A bad request is fatal; any other makes its field null.
func (x *execution) fail(path []any, err error) any {
	if !x.fatal {
		x.errors = append(x.errors, graphQLError(err).with(object{"path": slices.Clone(path)}))
	}
	x.fatal = x.fatal || asRefusal(err).status == http.StatusBadRequest
	return nil
}

func badQuery(kind, format string, args ...any) error {
	return &refusal{status: http.StatusBadRequest, kind: kind, message: fmt.Sprintf(format, args...)}
}

func (x *execution) complete(value any, selections ast.SelectionSet, path []any) any {
	switch value := value.(type) {
	case []node:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = x.complete(item, selections, append(path, i))
		}
		return list
	case node:
		if len(selections) == 0 {
			return x.fail(path, badQuery("", "Field must have selections"))
		}
		result := object{}
		for _, field := range x.collect(value, selections, nil, nil) {
			result[field.Alias] = x.resolve(value, field, append(path, field.Alias))
		}
		return result
	}
	return value
}

func (x *execution) resolve(parent node, field ast.Field, path []any) any {
	typename, _, _ := strings.Cut(parent.kinds, " ")
	value, known := parent.fields[field.Name]
	switch {
	case field.Name == "__typename":
		return typename
	case !known:
		return x.fail(path, badQuery("", "Field '%s' doesn't exist on type '%s' (in the fake GitHub)", field.Name, typename))
	}
	if resolve, ok := value.(resolver); ok {
		args := x.arguments(field.Arguments)
		args[fieldName], args[wantsItems] = field.Name, selectsItems(field.SelectionSet)
		var err error
		if value, err = resolve(args); err != nil {
			return x.fail(path, err)
		}
	}
	return x.complete(value, field.SelectionSet, path)
}

// Resolvers get these besides their real arguments.
const fieldName, wantsItems = "$field", "$items"

// selectsItems tells a connection that is paged from one that is only counted.
func selectsItems(selections ast.SelectionSet) bool {
	return slices.ContainsFunc(selections, func(s ast.Selection) bool {
		field, ok := s.(*ast.Field)
		return !ok || field.Name != "totalCount"
	})
}

func (x *execution) arguments(list ast.ArgumentList) object {
	args := object{}
	for _, arg := range list {
		args[arg.Name], _ = arg.Value.Value(x.variables)
	}
	return args
}

// collect flattens fragments, and merges the fields that share a response key.
func (x *execution) collect(n node, selections ast.SelectionSet, fields []ast.Field, open []string) []ast.Field {
	applies := func(kind string) bool { return kind == "" || slices.Contains(strings.Fields(n.kinds), kind) }
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			if !x.included(s.Directives) {
				continue
			}
			if i := slices.IndexFunc(fields, func(f ast.Field) bool { return f.Alias == s.Alias }); i >= 0 {
				fields[i].SelectionSet = slices.Concat(fields[i].SelectionSet, s.SelectionSet)
			} else {
				fields = append(fields, *s)
			}
		case *ast.InlineFragment:
			if x.included(s.Directives) && applies(s.TypeCondition) {
				fields = x.collect(n, s.SelectionSet, fields, open)
			}
		case *ast.FragmentSpread:
			if f := x.document.Fragments.ForName(s.Name); f == nil || slices.Contains(open, s.Name) {
				x.fail(nil, badQuery("", "Fragment %s is not defined, or contains an infinite loop", s.Name))
			} else if x.included(s.Directives) && applies(f.TypeCondition) {
				fields = x.collect(n, f.SelectionSet, fields, append(open, s.Name))
			}
		}
	}
	return fields
}

func (x *execution) included(directives ast.DirectiveList) bool {
	return !slices.ContainsFunc(directives, func(d *ast.Directive) bool {
		condition := x.arguments(d.Arguments)["if"]
		return d.Name == "skip" && condition == true || d.Name == "include" && condition == false
	})
}
