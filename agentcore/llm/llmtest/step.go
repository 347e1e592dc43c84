package llmtest

import (
	"encoding/json"
	"fmt"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// Step makes one reply. Any function of this shape is a step. The [Model] fills
// in what it leaves empty: role, call ids, stop reason, name, usage and cost.
type Step func(llm.Request) (llm.Response, error)

// Say replies with text.
func Say(text string) Step { return Reply(llm.Message{Text: text}) }

// Call replies with a call of a tool. A string is sent as the arguments just as
// it is, so it may be broken JSON; any other value is marshalled.
func Call(name string, arguments any) Step {
	text, verbatim := arguments.(string)
	switch {
	case arguments == nil:
		text = "{}"
	case !verbatim:
		data, err := json.Marshal(arguments)
		if err != nil {
			return Fail(fmt.Errorf("llmtest: arguments of %s: %w", name, err))
		}
		text = string(data)
	}
	return Reply(llm.Message{Calls: []llm.Call{{Name: name, Arguments: text}}})
}

// Reply replies with a message.
func Reply(message llm.Message) Step {
	return func(llm.Request) (llm.Response, error) { return llm.Response{Message: message}, nil }
}

// Together joins the text and calls of several steps into one reply.
func Together(steps ...Step) Step {
	return func(request llm.Request) (llm.Response, error) {
		var joined llm.Message
		for _, step := range steps {
			response, err := step(request)
			if err != nil {
				return llm.Response{}, err
			}
			joined.Text += response.Message.Text
			joined.Calls = append(joined.Calls, response.Message.Calls...)
		}
		return llm.Response{Message: joined}, nil
	}
}

// Fail answers with an error. Give it an [*llm.Error] to act as a provider would.
func Fail(err error) Step {
	return func(llm.Request) (llm.Response, error) { return llm.Response{}, err }
}
