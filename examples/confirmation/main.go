// Confirmation asks on the terminal before each of the agent's calls.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/security"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	agent, err := agentcore.NewAgent(agentcore.Spec{Policy: security.Always()})
	if err != nil {
		return err
	}
	conversation, err := agentcore.NewConversation(ctx, agent)
	if err != nil {
		return err
	}
	defer conversation.Close()

	answers := bufio.NewScanner(os.Stdin)
	state, err := conversation.Ask(ctx, "Find the largest file here.")
	for err == nil && state.Status == event.Waiting {
		fmt.Printf("Run %s %q? [y/N] ", state.Pending[0].Name, state.Pending[0].Arguments)
		if answers.Scan() && strings.EqualFold(strings.TrimSpace(answers.Text()), "y") {
			err = conversation.Approve()
		} else {
			err = conversation.Reject("The user said no.")
		}
		if err == nil {
			state, err = conversation.Run(ctx)
		}
	}
	fmt.Println(state.Answer)
	return err
}
