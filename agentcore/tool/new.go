package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// New makes a tool whose arguments are the fields of the struct A.
//
// A field is required unless its json tag says omitempty or omitzero. A
// `jsonschema:"text"` tag describes it, and `enum:"a,b"` lists the values of a
// string. If A has a method Validate() error, its error is feedback for the
// model. If it has Repair(map[string]any), that may mend the decoded JSON before
// it is checked. New panics if A has no JSON schema, which is a fault of the program.
func New[A any](
	name, description string, execute func(context.Context, A) (Observation, error), options ...Option,
) Tool {
	schema, encoded, err := deriveSchema(reflect.TypeFor[A]())
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", name, err))
	}
	t := &typed[A]{
		definition: llm.ToolDefinition{Name: name, Description: description, Schema: encoded},
		schema:     schema,
		execute:    execute,
	}
	for _, option := range options {
		option(&t.settings)
	}
	t.definition.FreeText = t.freeText
	t.describe, _ = t.action.(func(A) security.Action)
	if t.action != nil && t.describe == nil {
		panic(fmt.Sprintf("tool %s: WithAction got a %T, not a %T", name, t.action, t.describe))
	}
	return t
}

// Option changes a tool that New makes.
type Option func(*settings)

type settings struct {
	readOnly bool
	action   any
	close    func() error
	freeText *llm.FreeText
}

// ReadOnly declares that the tool changes nothing, so its calls may run in parallel.
func ReadOnly() Option {
	return func(s *settings) { s.readOnly = true }
}

// WithAction tells the security analyzers what a call would do. New fills in Action.Tool.
func WithAction[A any](describe func(A) security.Action) Option {
	return func(s *settings) { s.action = describe }
}

// WithFreeText lets a model that can do so write the one argument with no JSON
// around it, following a Lark grammar if one is given.
func WithFreeText(argument, grammar string) Option {
	return func(s *settings) { s.freeText = &llm.FreeText{Argument: argument, Grammar: grammar} }
}

// WithClose releases what the tool holds when its conversation closes.
func WithClose(release func() error) Option {
	return func(s *settings) { s.close = release }
}

type typed[A any] struct {
	settings
	definition llm.ToolDefinition
	schema     *jsonschema.Schema
	describe   func(A) security.Action
	execute    func(context.Context, A) (Observation, error)
}

func (t *typed[A]) Definition() llm.ToolDefinition { return t.definition }

func (t *typed[A]) Bind(text string) (Invocation, error) {
	var arguments A
	if err := decodeArguments(text, t.schema, &arguments); err != nil {
		return Invocation{}, err
	}
	if checked, ok := any(&arguments).(interface{ Validate() error }); ok {
		if err := checked.Validate(); err != nil {
			return Invocation{}, err
		}
	}
	var action security.Action
	if t.describe != nil {
		action = t.describe(arguments)
	}
	action.Tool = t.definition.Name
	return Invocation{
		Action:   action,
		ReadOnly: t.readOnly,
		Execute:  func(ctx context.Context) (Observation, error) { return t.execute(ctx, arguments) },
	}, nil
}

func (t *typed[A]) Close() error {
	if t.close == nil {
		return nil
	}
	return t.close()
}

// Errorf is the observation of a call that failed in a way the model can mend.
func Errorf(format string, values ...any) Observation {
	return Observation{Text: fmt.Sprintf(format, values...), IsError: true}
}

// Failure turns an error of a workspace into feedback for the model, unless
// the call was cancelled or the workspace is closed.
func Failure(ctx context.Context, err error) (Observation, error) {
	if ctx.Err() != nil || errors.Is(err, workspace.ErrClosed) {
		return Observation{}, err
	}
	return Errorf("%v", err), nil
}

// WithData returns the observation with data, as JSON, in its Data.
func (o Observation) WithData(data any) (Observation, error) {
	var err error
	o.Data, err = json.Marshal(data)
	return o, err
}
