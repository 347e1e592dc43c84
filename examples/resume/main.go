// Resume keeps a conversation in events.jsonl. Each start goes on where the last
// one ended, even after a crash; its arguments, if any, are the next message.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	agent, err := agentcore.NewAgent(agentcore.Spec{Unattended: true})
	if err != nil {
		return err
	}
	events, err := event.OpenFile("events.jsonl")
	if err != nil {
		return err
	}
	defer events.Close()
	conversation, err := agentcore.NewConversation(ctx, agent, agentcore.WithLog(events))
	if err != nil {
		return err
	}
	defer conversation.Close()

	if len(os.Args) > 1 {
		if err := conversation.Send(strings.Join(os.Args[1:], " ")); err != nil {
			return err
		}
	}
	state, err := conversation.Run(ctx)
	fmt.Printf("%s\n(%s after %d steps)\n", state.Answer, state.Status, state.Steps)
	return err
}
