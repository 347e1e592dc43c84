// Minimal runs an agent in the current folder, without a sandbox, on the model
// that a key such as ANTHROPIC_API_KEY selects, or that LLM_MODEL names.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/issueresolver/issue-resolver/agentcore"
)

func main() {
	state, err := agentcore.Ask(context.Background(), agentcore.Spec{}, "Say what this project does.")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(state.Answer)
}
