// Delegation has sub-agents study a project in parallel, on one budget. With
// LLM_SUMMARY_MODEL set, the explorers use that cheaper model.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/delegate"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	spec := agentcore.Spec{
		Tools:  append(agentcore.DefaultTools(), tool.Spec{Name: delegate.Name}),
		Limits: agentcore.Limits{MaxCost: 1},
		SubAgents: []delegate.Agent{{
			Name: "historian", Description: "Answers questions from the git history.", Tools: []string{"bash"},
		}},
	}
	const task = "Have sub-agents find out how this project is built, how it is tested, and what changed lately."
	state, err := agentcore.Ask(ctx, spec, task)
	fmt.Printf("%s\n(%d steps, %s in all)\n", state.Answer, state.Steps, state.Dollars())
	return err
}
