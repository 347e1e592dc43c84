// Custom-tool gives an agent a tool that is a Go function.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
)

// The tool's schema is derived from its arguments.
type arguments struct {
	Zone string `json:"zone" jsonschema:"such as Europe/Oslo"`
}

func clock(_ context.Context, a arguments) (tool.Observation, error) {
	zone, err := time.LoadLocation(a.Zone)
	if err != nil {
		return tool.Errorf("%v", err), nil // the model can try another
	}
	return tool.Observation{Text: time.Now().In(zone).Format(time.RFC1123)}, nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	state, err := agentcore.Ask(ctx, agentcore.Spec{Tools: []tool.Spec{}}, "What time is it in Tokyo?",
		agentcore.WithTool(tool.New("clock", "Tell the time in a zone.", clock, tool.ReadOnly())))
	fmt.Println(state.Answer)
	return err
}
