// Routing lets a cheap model take the first steps, which mostly read, and the
// main one the rest. LLM_MODEL and CHEAP_MODEL name two of one provider.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/provider"
	"github.com/issueresolver/issue-resolver/agentcore/llm/route"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func open(variable string) (llm.Model, error) {
	return provider.Open(llm.Spec{
		Model:   os.Getenv(variable),
		APIKey:  os.Getenv("LLM_API_KEY"),
		BaseURL: os.Getenv("LLM_BASE_URL"),
	})
}

func run(ctx context.Context) error {
	strong, strongErr := open("LLM_MODEL")
	cheap, cheapErr := open("CHEAP_MODEL")
	if err := errors.Join(strongErr, cheapErr); err != nil {
		return err
	}
	steady := route.Fallback(strong, cheap) // for an outage
	model := route.Func(func(request llm.Request) llm.Model {
		if len(request.Messages) < 5 {
			return cheap
		}
		return steady
	}, steady, cheap)
	state, err := agentcore.Ask(ctx, agentcore.Spec{}, "Say what this project does.", agentcore.WithModel(model))
	fmt.Printf("%s\n(%s)\n", state.Answer, state.Dollars())
	return err
}
