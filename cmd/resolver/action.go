package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/sethvargo/go-githubactions"
	"github.com/spf13/cobra"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// credentialInputs maps variables to the inputs that beat them.
var credentialInputs = map[string]string{
	"GITHUB_TOKEN": "github-token", "GITHUB_APP_ID": "app-id", "GITHUB_APP_PRIVATE_KEY": "app-private-key",
	"LLM_MODEL": "llm-model", "LLM_API_KEY": "llm-api-key", "LLM_BASE_URL": "llm-base-url",
}

func actionCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "action",
		Short: "Run as a step of GitHub Actions",
		Long: "Run as a step of GitHub Actions. " +
			"The event comes from GITHUB_EVENT_NAME and GITHUB_EVENT_PATH, and the inputs from INPUT_*.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			step := &actionStep{Action: githubactions.New(githubactions.WithWriter(command.OutOrStdout()))}
			err := step.run(command)
			if reason, ignored := errors.AsType[trigger.Ignored](err); ignored {
				return step.end(record.Outcome{Kind: record.Ignored, Reason: reason.Error()}, nil)
			} else if _, reported := errors.AsType[exit](err); err != nil && !reported {
				return step.end(record.Outcome{Kind: record.Failed, Reason: err.Error()}, exit(exitStatus(err)))
			}
			return err
		},
	}
	addSettings(command)
	return command
}

type actionStep struct {
	*githubactions.Action
	feed    feed
	grouped bool
	// timeline holds the model's words and whole commands until push protection has seen the change.
	timeline []string
}

func (s *actionStep) getenv(name string) string {
	if input, ok := credentialInputs[name]; ok {
		return cmp.Or(s.GetInput(input), os.Getenv(name))
	}
	return os.Getenv(name)
}

func (s *actionStep) run(command *cobra.Command) error {
	name, payload, err := readEvent()
	if err != nil {
		return err
	}
	ask, err := s.asker(name, payload)
	if err != nil {
		return wrong(err)
	}
	settings, err := operatorSettings(command, func(setting config.Setting) (string, []string) {
		return "the input " + setting.Name, []string{s.GetInput(setting.Name)}
	})
	if err != nil {
		return err
	}
	open, stopOnly := newPipeline, strings.EqualFold(s.GetInput("stop-only"), "true")
	if stopOnly {
		open = newStopper
	}
	pipeline, err := open(s.getenv, settings)
	if err != nil {
		return err
	}
	defer revokeTokens(command.Context(), pipeline.GitHub)
	request, err := ask(command.Context(), pipeline)
	if err != nil {
		return err
	} else if stopOnly && request.Trigger.Kind != trigger.Stop {
		return trigger.Ignored("this step only stops runs")
	}
	request.WorkflowRun, _ = strconv.ParseInt(os.Getenv("GITHUB_RUN_ID"), 10, 64) // outside a workflow there is none
	if request.WorkflowRun > 0 {
		request.LogURL = fmt.Sprintf("%s/%s/%s/actions/runs/%d",
			pipeline.GitHub.Endpoints().Server, request.Trigger.Owner, request.Trigger.Repository, request.WorkflowRun)
	}
	end, err := carryOut(command.Context(), pipeline, request, s.show)
	if err != nil {
		return err
	}
	if !end.outcome.Withheld {
		s.showTimeline()
	}
	if os.Getenv("GITHUB_STEP_SUMMARY") != "" && end.outcome.Kind != record.Ignored {
		s.AddStepSummary(end.Comment())
	}
	return s.end(end.outcome, end.status)
}

// revokeTokens ends the App's tokens however the step ends, also if no run began.
func revokeTokens(ctx context.Context, host *github.Host) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = host.Revoke(ctx) // a token that is not revoked expires within the hour
}

// asker returns what makes the step's request, or a trigger.Ignored where that takes no credentials to tell.
func (s *actionStep) asker(
	name string, payload []byte,
) (func(context.Context, *resolver.Pipeline) (resolver.Request, error), error) {
	prompt := s.GetInput("prompt")
	if trigger.TakesPrompt(name) {
		asked, err := trigger.FromPrompt(os.Getenv("GITHUB_REPOSITORY"), prompt, payload, time.Now().UTC())
		return func(ctx context.Context, pipeline *resolver.Pipeline) (resolver.Request, error) {
			return pipeline.ForPrompt(ctx, asked)
		}, err
	}
	if prompt != "" {
		s.Noticef("The input prompt was not used: it is for schedule, workflow_dispatch and repository_dispatch.")
	}
	if _, err := trigger.Origin(name, payload); err != nil {
		return nil, fmt.Errorf("GITHUB_EVENT_PATH: %w", err)
	}
	return func(ctx context.Context, pipeline *resolver.Pipeline) (resolver.Request, error) {
		return pipeline.ForEvent(ctx, name, payload)
	}, nil
}

func readEvent() (name string, payload []byte, err error) {
	name, path := os.Getenv("GITHUB_EVENT_NAME"), os.Getenv("GITHUB_EVENT_PATH")
	if name == "" || path == "" {
		return "", nil, wrong(errors.New("GITHUB_EVENT_NAME and GITHUB_EVENT_PATH must be set: " +
			"outside Actions, use resolver fix"))
	}
	payload, err = os.ReadFile(path)
	if err != nil {
		return "", nil, wrong(fmt.Errorf("GITHUB_EVENT_PATH must name the event's JSON file: %w", err))
	}
	return name, []byte(text.Decode(payload)), nil
}

// show gives each stage a group in the job's log.
func (s *actionStep) show(e event.Event) {
	if stage, ok := record.Read[record.Stage](e); ok {
		s.endGroup()
		s.Group(string(stage))
		s.grouped = true
	}
	shown := s.feed.shown
	s.timeline = append(s.timeline, s.feed.lines(e)...)
	for _, entry := range s.feed.run.Timeline[shown:] {
		if entry.Kind == report.Call {
			s.Infof("%5s %s", entry.Clock(), report.Outline(entry.Title))
		}
	}
}

func (s *actionStep) showTimeline() {
	s.endGroup()
	s.Group("Timeline")
	for _, line := range s.timeline {
		s.Infof("%s", inert(line))
	}
	s.EndGroup()
}

func (s *actionStep) endGroup() {
	if s.grouped {
		s.EndGroup()
	}
	s.grouped = false
}

func (s *actionStep) end(outcome record.Outcome, status error) error {
	s.endGroup()
	if status != nil {
		s.Errorf("%s", inert(outcome.String()))
	} else {
		s.Infof("%s", inert(outcome.String()))
	}
	if os.Getenv("GITHUB_OUTPUT") == "" {
		return status
	}
	number := ""
	if outcome.PullRequestNumber > 0 {
		number = strconv.Itoa(outcome.PullRequestNumber)
	}
	for _, output := range [][2]string{
		{"outcome", string(outcome.Kind)},
		{"proof", string(outcome.Proof)},
		{"pull-request-url", outcome.PullRequestURL},
		{"pull-request-number", number},
		{"branch", outcome.Branch},
		{"cost", fmt.Sprintf("%.4f", outcome.Cost)},
		{"cost-guessed", strconv.FormatBool(outcome.CostGuessed)},
		{"log-path", outcome.LogPath},
	} {
		s.SetOutput(output[0], output[1])
	}
	return status
}

// inert returns one line that the runner cannot take for a command: it obeys
// "::" at the start of a line, and "##[" anywhere.
func inert(line string) string {
	line = strings.NewReplacer("\n", " ", "\u2028", " ", "\u2029", " ", "##[", "## [").Replace(text.Printable(line))
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		return "· " + line
	}
	return line
}
