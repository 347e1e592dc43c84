// Minimal runs an agent in the current folder, without a sandbox, on the model
// that LLM_MODEL and LLM_API_KEY name.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

func main() {
	model := llm.Spec{Model: os.Getenv("LLM_MODEL"), APIKey: os.Getenv("LLM_API_KEY"), BaseURL: os.Getenv("LLM_BASE_URL")}
	state, err := agentcore.Ask(context.Background(), agentcore.Spec{Model: model}, "Say what this project does.")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(state.Answer)
}
