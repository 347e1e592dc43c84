package fakegithub

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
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

const maxQueryDepth = 50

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
		if x.fatal || len(path) > maxQueryDepth {
			return x.fail(path, badQuery("", "Query is nested too deeply, or a fragment contains an infinite loop"))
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
		value, err = resolve(args)
		if err != nil {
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
