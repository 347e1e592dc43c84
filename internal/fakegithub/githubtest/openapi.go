//go:build integration

package githubtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

func validateREST(e fakegithub.Exchange) error {
	spec, err := openAPI()
	if err != nil {
		return err
	}
	item := spec.Paths.Value(e.Route)
	operation := item.GetOperation(e.Method)
	options := &openapi3filter.Options{
		AuthenticationFunc:  openapi3filter.NoopAuthenticationFunc,
		SkipSettingDefaults: true,
		// The description lists few of the errors that any operation can return.
		IncludeResponseStatus: e.Status < http.StatusBadRequest,
		// Raw files and diffs are described in prose only.
		ExcludeResponseBody: !strings.HasPrefix(e.ResponseHeader.Get("Content-Type"), "application/json"),
	}
	options.WithCustomSchemaErrorFunc(func(err *openapi3.SchemaError) string {
		return fmt.Sprintf("at /%s: %s", strings.Join(err.JSONPointer(), "/"), err.Reason)
	})
	r := e.HTTP.Clone(context.Background())
	r.Body = io.NopCloser(strings.NewReader(e.Body))
	request := &openapi3filter.RequestValidationInput{
		Request: r, PathParams: e.PathParams, Options: options,
		Route: &routers.Route{Spec: spec, Path: e.Route, PathItem: item, Method: e.Method, Operation: operation},
	}
	response := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: request, Status: e.Status, Header: e.ResponseHeader, Options: options,
	}
	return errors.Join(
		openapi3filter.ValidateRequest(r.Context(), request),
		undescribed(e, operation),
		openapi3filter.ValidateResponse(r.Context(), response.SetBodyBytes(e.ResponseBody)),
	)
}

// undescribed finds parameters and top-level fields that the description does
// not name. GitHub would ignore them, which is how a typo goes unnoticed.
func undescribed(e fakegithub.Exchange, operation *openapi3.Operation) (err error) {
	for name := range e.HTTP.URL.Query() {
		if operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			err = errors.Join(err, fmt.Errorf("the query parameter %q is not described", name))
		}
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(e.Body), &fields) != nil {
		return err
	}
	for name := range fields {
		if body := operation.RequestBody; body == nil || !describes(body.Value.Content.Get("application/json").Schema, name) {
			err = errors.Join(err, fmt.Errorf("the request field %q is not described", name))
		}
	}
	return err
}

func describes(ref *openapi3.SchemaRef, field string) bool {
	s := ref.Value
	options := slices.Concat(s.OneOf, s.AnyOf, s.AllOf)
	hasField := func(option *openapi3.SchemaRef) bool { return describes(option, field) }
	return s.Properties[field] != nil || slices.ContainsFunc(options, hasField)
}
