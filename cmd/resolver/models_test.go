package main

import (
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
	"github.com/issueresolver/issue-resolver/internal/story"
)

// counted has the provider report the same usage for each step.
func counted(usage llm.Usage, steps ...llmtest.Step) (billed []llmtest.Step) {
	for _, step := range steps {
		billed = append(billed, func(request llm.Request) (llm.Response, error) {
			response, err := step(request)
			response.Usage = usage
			return response, err
		})
	}
	return billed
}

// readmeInputs returns the inputs of the README's workflow, as a runner passes them.
func readmeInputs(t *testing.T) fakegithub.Env {
	short, err := os.ReadFile("../../examples/workflows/short.yml")
	if err != nil {
		t.Fatal(err)
	}
	var workflow struct {
		Jobs struct {
			Resolve struct {
				Steps []struct{ With map[string]string }
			}
		}
	}
	if err := yaml.Unmarshal(short, &workflow); err != nil {
		t.Fatal(err)
	}
	inputs := fakegithub.Env{}
	expressions := strings.NewReplacer("${{ secrets.LLM_API_KEY }}", fakemodel.Key, "${{ runner.temp }}", t.TempDir())
	for name, value := range workflow.Jobs.Resolve.Steps[0].With {
		inputs["INPUT_"+strings.ToUpper(name)] = expressions.Replace(value)
	}
	return inputs
}

func TestTheREADMEsWorkflowRunsAtItsModelsTruePrice(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	usage := llm.Usage{Input: 1000, CacheRead: 30_000, CacheWrite: 2000, Output: 1000} // 0.2, 0.3, 0.5 and 1 cent
	model, script := hosted(t, llm.Messages, counted(usage, story.Fix()...)...)
	address := fakegithub.Env{"LLM_BASE_URL": model["LLM_BASE_URL"]}
	step := program(t, "action", s.Label().ActionEnv(s.Repo.ActionsToken()), readmeInputs(t), address).exits(0)
	if outputs := step.outputs(); outputs["outcome"] != "opened" || len(script.Requests()) != 2 || outputs["cost"] != "0.0400" {
		t.Errorf("%d steps: %v", len(script.Requests()), outputs)
	}
	story.Holds(t, s.Issue.Comments()[0].Body, "· $0.04 ·")
	story.Lacks(t, s.Issue.Comments()[0].Body, "guess", "cache")
}

func TestARunSaysThatItsCostIsAGuessAndThatItMissesTheCache(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	steps := append([]llmtest.Step{story.Bash("ls"), story.Bash("pwd")}, story.Fix()...)
	model, _ := hosted(t, llm.Messages, counted(llm.Usage{Input: 30_000, Output: 1000}, steps...)...)
	model["LLM_MODEL"] = "claude-sonnet-99"
	step := program(t, "action", s.Label().ActionEnv(s.Repo.ActionsToken()), model).exits(0)
	page := program(t, "log|"+step.outputs()["log-path"]+"|--format|html").exits(0).stdout.String()
	for _, shown := range []string{s.Issue.Comments()[0].Body, step.file("GITHUB_STEP_SUMMARY"), page} {
		story.Holds(t, shown, "$0.28 (a guess)", "LLM_PRICE", "keep missing the cache")
	}
	story.Holds(t, s.Repo.Pulls()[0].Body, "$0.28 (a guess)")
	story.Holds(t, step.stdout.String(), "the cost is a guess", "keep missing the cache")
	if step.outputs()["cost-guessed"] != "true" {
		t.Error(step.outputs())
	}
}

func TestTheSummaryGivesTheReasonForASafetyBlock(t *testing.T) {
	t.Parallel()
	refused := func(request llm.Request) (llm.Response, error) {
		response, err := story.Fix()[0](request)
		response.Stop, response.Refusal = llm.StopRefused, "It could do harm."
		return response, err
	}
	for api, c := range map[llm.API]struct {
		step   llmtest.Step
		reason string
	}{
		llm.Messages:  {refused, "cyber: It could do harm."},
		llm.Responses: {llmtest.Fail(&llm.Error{Kind: llm.Refused}), "flagged for possible cybersecurity risk"},
	} {
		s := story.New(t)
		model, script := hosted(t, api, c.step)
		model["LLM_FALLBACK_MODEL"] = model["LLM_MODEL"]
		program(t, "action", s.Label().ActionEnv(s.Repo.ActionsToken()), model).exits(1)
		story.Holds(t, s.Issue.Comments()[0].Body, c.reason)
		story.Lacks(t, s.Issue.Comments()[0].Body, "add.sh")
		if len(script.Requests()) != 1 {
			t.Errorf("%s was asked %d times", api, len(script.Requests()))
		}
	}
}

func TestNoCommandGetsTheJobsIdentityOrAGatewaysHeader(t *testing.T) {
	t.Parallel()
	hidden := fakegithub.Env{
		"ACTIONS_ID_TOKEN_REQUEST_URL": "http://127.0.0.1:1/oidc-4e1b", "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "job-token-4e1b",
		"LLM_HEADERS": "X-Gateway: gateway-4e1b",
	}
	s := story.New(t)
	count := story.Bash(`echo "found $(env | grep -c 4e1b) of them"`)
	model, script := hosted(t, llm.Messages, append([]llmtest.Step{count}, story.Fix()...)...)
	event := s.Label().ActionEnv(s.Repo.ActionsToken())
	for name := range hidden {
		for _, input := range []string{"INPUT_ENV", "INPUT_SECRETS"} {
			step := program(t, "action", event, model, hidden, fakegithub.Env{input: name}).exits(2)
			story.Holds(t, step.stdout.String(), name+" holds the bot's GitHub or model credential")
		}
	}
	program(t, "action", event, model, hidden).exits(0)
	story.Holds(t, script.Requests()[1].Messages[2].Results[0].Text, "found 0 of them")
}
