package discover

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/briefing/repomap"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/site"
)

const (
	maxSteps = 25
	// costShare is the part of max-cost that the conversation may spend.
	costShare = 0.2
	// maxCommands keeps both commands whole in a pull request.
	maxCommands = 2000
)

// answer holds the arguments of the finish tool.
type answer struct {
	Setup  string `json:"setup,omitempty" jsonschema:"bash that installs and builds what the tests need"`
	Check  string `json:"check,omitempty" jsonschema:"bash that runs the tests"`
	Reason string `json:"reason,omitempty" jsonschema:"only if you give up: why no test can pass here"`
}

// Validate refuses an answer that says nothing, or too much.
func (a answer) Validate() error {
	switch {
	case strings.TrimSpace(a.Check+a.Reason) == "":
		return errors.New("give a check, or a reason")
	case len(a.Setup)+len(a.Check) > maxCommands:
		return errors.New("the commands are too long for settings: use the project's own scripts")
	}
	return nil
}

// converse returns the recipe that the model finished with, or else an error that says why there is none.
func (f Finder) converse(ctx context.Context, place *site.Discovery) (record.Discovered, error) {
	var state agentcore.State
	err := place.Explore(ctx, func(checkout workspace.Workspace) (err error) {
		state, err = f.run(ctx, place, checkout)
		return err
	})
	var last answer
	switch {
	case err != nil:
	case state.Status != event.Finished:
		err = errors.New(cmp.Or(state.Detail, "the model did not finish"))
	case state.Result != nil:
		err = json.Unmarshal(state.Result, &last)
	}
	if err == nil && last.Check == "" {
		err = errors.New("the model gave up: " + strings.TrimRight(cmp.Or(last.Reason, state.Answer), ". \n"))
	}
	return record.Discovered{Setup: last.Setup, Check: last.Check}, err
}

func (f Finder) run(ctx context.Context, place *site.Discovery, checkout workspace.Workspace) (agentcore.State, error) {
	agent, err := agentcore.NewAgent(agentcore.Spec{
		Instructions: prompts.Render("discover/system", nil) + "\n\n" + f.Sandbox,
		Tools:        []tool.Spec{{Name: "bash"}, {Name: "read"}},
		Rules:        f.Settings.Rules(),
		Unattended:   true,
		Limits: agentcore.Limits{
			MaxIterations: min(maxSteps, cmp.Or(f.Settings.MaxIterations, maxSteps)),
			MaxCost:       costShare * float64(f.Settings.MaxCost),
		},
	}, agentcore.WithModel(f.Model), agentcore.WithTool(finishTool(place)))
	if err != nil {
		return agentcore.State{}, err
	}
	log := logWithin(f.Log)
	conversation, err := agentcore.NewConversation(ctx, agent,
		agentcore.WithWorkspace(checkout), agentcore.WithLog(log), agentcore.WithBudget(f.Budget),
		agentcore.WithSecrets(f.Secrets.MaskOnly()))
	if err != nil {
		return agentcore.State{}, err
	}
	defer conversation.Close()
	if !slices.ContainsFunc(log.Since(0), isMessage) {
		overview := prompts.Render("task/map", repomap.Of(place.Files, ""))
		request := event.Message{Text: overview + "\n\n" + prompts.Render("discover/request", place)}
		if err := conversation.SendContext(ctx, request); err != nil {
			return agentcore.State{}, err
		}
	}
	return conversation.Run(ctx)
}

func isMessage(e event.Event) bool {
	_, is := e.Payload.(event.Message)
	return is
}

// finishTool sends the model back to work with a recipe that fails when the bot runs it.
func finishTool(place *site.Discovery) tool.Tool {
	finish := func(ctx context.Context, given answer) (tool.Observation, error) {
		if given.Check != "" {
			trial, err := place.Try(ctx, given.Setup, given.Check)
			if err != nil {
				return tool.Observation{}, err
			}
			if trial != nil {
				return tool.Observation{Text: prompts.Render("discover/failed", trial), IsError: true}, nil
			}
		}
		return tool.Observation{Text: "Received.", Finished: true}.WithData(given)
	}
	action := func(given answer) security.Action { return security.Action{Command: given.Setup + "\n" + given.Check} }
	return tool.New("finish", prompts.Render("discover/finish-tool", nil), finish, tool.WithAction(action))
}
