package fakegithub

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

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
	operation := document.Operations.ForName(in.OperationName)
	x := &execution{document: document, operation: operation, variables: object{}.with(in.Variables)}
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
	if limited := c.spend("graphql"); limited != nil {
		err = limited
	}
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
	kinds := map[int]string{
		http.StatusNotFound: "NOT_FOUND", http.StatusForbidden: "FORBIDDEN",
		http.StatusUnprocessableEntity: "UNPROCESSABLE",
	}
	if kind := cmp.Or(r.kind, kinds[r.status]); kind != "" {
		o["type"] = kind
	}
	return o
}
