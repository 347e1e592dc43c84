package main

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/story"
)

// uploaded returns all that the workflow keeps of a step: the files in runs/, and the step's summary.
func uploaded(t *testing.T, step *process, stateDir string) (all string) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(stateDir, "runs", "*", "*"))
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		all += string(data)
	}
	return all + step.file("GITHUB_STEP_SUMMARY")
}

func TestABlockedSecretIsInNoArtifact(t *testing.T) {
	t.Parallel()
	const secret = "tok_4f9d2c81b7a6"
	s, stateDir := story.New(t), t.TempDir()
	s.Repo.BlockSecret(secret)
	model, _ := hosted(t, llm.Chat, story.Write("add.sh", story.Fixed),
		llmtest.Together(llmtest.Say("I will use "+secret), story.Bash("echo "+secret+" > key")), story.Finish("It uses "+secret))
	step := program(t, "action|--state-dir|"+stateDir, s.Label().ActionEnv(s.Repo.ActionsToken()), model).exits(1)

	published := uploaded(t, step, stateDir) + step.stdout.String() + s.Issue.Comments()[0].Body
	story.Holds(t, published, "+"+story.Fixed, "Held back `key`", "bash echo …")
	story.Lacks(t, published, secret)
	story.Holds(t, program(t, "log|"+step.outputs()["log-path"]).exits(0).stdout.String(), "push protection")
	whole, _ := filepath.Glob(filepath.Join(stateDir, "withheld", "*", "change.patch"))
	if len(whole) != 1 {
		t.Fatalf("the whole change is lost: %v", whole)
	}
}

func TestAKilledStepLeavesItsPatch(t *testing.T) {
	t.Parallel()
	s, stateDir := story.New(t), t.TempDir()
	thinking, killed := make(chan struct{}), make(chan struct{})
	defer close(killed)
	hang := func(llm.Request) (llm.Response, error) {
		close(thinking)
		<-killed
		return llm.Response{}, errors.New("gone")
	}
	model, _ := hosted(t, llm.Chat, story.Write("add.sh", story.Fixed), hang)
	step := program(t, "action|--state-dir|"+stateDir, s.Label().ActionEnv(s.Repo.ActionsToken()), model)
	if err := step.Start(); err != nil {
		t.Fatal(err)
	}
	<-thinking
	if err := step.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	story.Holds(t, uploaded(t, step.exits(-1), stateDir), "\n+"+story.Fixed)
}
