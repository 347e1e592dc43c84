package trigger

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

// TakesPrompt reports whether an event has no issue, so that a workflow must say what to do.
func TakesPrompt(event string) bool {
	return event == "schedule" || event == "workflow_dispatch" || event == "repository_dispatch"
}

// FromPrompt returns a workflow's own request about the repository "owner/name".
// It has no sender, for whoever wrote the workflow has asked. Its default branch
// is left open, since the payload of a schedule may name no repository.
func FromPrompt(repository, prompt string, payload []byte, now time.Time) (Trigger, error) {
	if strings.TrimSpace(prompt) == "" {
		return Trigger{}, NoPrompt
	}
	owner, name, _ := strings.Cut(repository, "/")
	if owner == "" || name == "" {
		return Trigger{}, fmt.Errorf("GITHUB_REPOSITORY must be owner/name, and is %.200q", repository)
	}
	data, err := dispatched(payload)
	if err != nil {
		return Trigger{}, fmt.Errorf("the payload is not GitHub's JSON: %w", err)
	}
	return Trigger{
		Kind: Fix, Cause: Prompted, Owner: owner, Repository: name,
		At: now, Instruction: strings.TrimSpace(prompt), Data: data,
	}, nil
}

// dispatched returns what the sender of a dispatch has chosen, or "". It is
// JSON without angle brackets, so it cannot end the element that holds it.
func dispatched(payload []byte) (string, error) {
	var sent struct {
		Action        any `json:"action,omitempty"`
		ClientPayload any `json:"client_payload,omitempty"`
		Inputs        any `json:"inputs,omitempty"`
	}
	decoder := json.NewDecoder(bytes.NewReader(payload))
	decoder.UseNumber() // ids are too long for a float
	if err := decoder.Decode(&sent); err != nil {
		return "", err
	}
	sent.Action, sent.ClientPayload, sent.Inputs = visible(sent.Action), visible(sent.ClientPayload), visible(sent.Inputs)
	data, err := json.Marshal(sent)
	if string(data) == "{}" {
		return "", err
	}
	return string(data), err
}

// visible cleans each text in a JSON value like an issue's.
func visible(value any) any {
	switch value := value.(type) {
	case string:
		return markdown.Visible(value)
	case []any:
		cleaned := make([]any, len(value))
		for i, item := range value {
			cleaned[i] = visible(item)
		}
		return cleaned
	case map[string]any:
		cleaned := map[string]any{}
		for key, item := range value {
			cleaned[markdown.Visible(key)] = visible(item)
		}
		return cleaned
	}
	return value
}
