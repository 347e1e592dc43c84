// Remote holds a conversation on an agent server.
//
//	RESOLVER_AGENT_SERVER_KEY=... go run ./examples/remote http://127.0.0.1:8010
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/server/client"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: remote URL")
	}
	server := client.Server{URL: os.Args[1], Key: os.Getenv("RESOLVER_AGENT_SERVER_KEY")}
	if err := run(context.Background(), server); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, server client.Server) error {
	// Only this line says where the work happens. The empty Spec is the default
	// agent, on the server's model.
	conversation, err := server.NewConversation(ctx, agentcore.Spec{})
	if err != nil {
		return err
	}
	defer conversation.Close()

	conversation.Subscribe(func(e event.Event) {
		if observation, ok := e.Payload.(event.Observation); ok {
			fmt.Printf("%s: %q\n", observation.Tool, observation.Text)
		}
	})
	state, err := conversation.Ask(ctx, "Write a shell script that prints the first ten primes, and run it.")
	if err != nil {
		return err
	}
	fmt.Printf("%s after %d steps: %s\n", state.Status, state.Steps, state.Answer)
	return nil
}
