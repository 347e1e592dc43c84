// Package tool defines what an agent can do: a typed action goes to an
// executor, which returns an observation.
package tool

import (
	"context"
	"encoding/json"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/security"
)

// Tool is something that a model can call. New makes one from a Go function.
// A tool that holds resources also implements io.Closer.
type Tool interface {
	Definition() llm.ToolDefinition
	// Bind checks the model's arguments. Its error is feedback for the model.
	Bind(arguments string) (Invocation, error)
}

// Invocation is a checked call that has not run yet.
type Invocation struct {
	// Action is what the security analyzers assess.
	Action security.Action
	// ReadOnly calls of one reply run in parallel.
	ReadOnly bool
	// Execute runs the call. What the model can mend is an Observation with
	// IsError set; an error means that the workspace itself failed.
	Execute func(ctx context.Context) (Observation, error)
}

// Observation is the result of a call.
type Observation struct {
	Text    string      `json:"text"`
	Images  []llm.Image `json:"images,omitempty"`
	IsError bool        `json:"is_error,omitempty"`
	// Data is for programs that read the log. The model never sees it.
	Data json.RawMessage `json:"data,omitempty"`
	// Finished ends the run once the other calls of the reply are answered.
	Finished bool `json:"finished,omitempty"`
}
