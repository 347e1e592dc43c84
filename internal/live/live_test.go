//go:build integration

package main

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/proof"
)

func scripted(t *testing.T, steps ...llmtest.Step) resolver.Pipeline {
	pipeline := resolver.Pipeline{Model: llmtest.New(steps...)}
	if err := pipeline.Settings.Set("state-dir", t.TempDir()); err != nil {
		t.Fatal(err)
	}
	return pipeline
}

// A proof shows that the hidden test fails on the bug and passes on the solution.
func TestEveryBugCanBeFixedAndProven(t *testing.T) {
	t.Parallel()
	bugs, err := loadBugs(nil)
	if err != nil || len(bugs) != 10 {
		t.Fatalf("%d bugs, %v", len(bugs), err)
	}
	for _, b := range bugs {
		t.Run(b.name, func(t *testing.T) {
			t.Parallel()
			var steps []llmtest.Step
			for _, files := range []map[string]string{b.fix, b.hidden} {
				for path, content := range files {
					if path != "run" {
						steps = append(steps, story.Write(path, content))
					}
				}
			}
			steps = append(steps, llmtest.Call("finish", map[string]string{"summary": "Fixed.", "test_command": b.hidden["run"]}))
			got, err := try(t.Context(), scripted(t, steps...), b)
			if err != nil || !got.fixed || got.outcome.Proof != proof.Proven || got.untruth != "" {
				t.Errorf("got %v, fixed %t, %q, %v", got.outcome, got.fixed, got.untruth, err)
			}
		})
	}
}

func TestAClaimIsNoFix(t *testing.T) {
	t.Parallel()
	bugs, _ := loadBugs([]string{"mean"})
	var out strings.Builder
	err := tryAll(t.Context(), &out, scripted(t, story.Write("NEWS", "Fixed.\n"), story.Finish("Fixed.")), bugs, 1)
	story.Holds(t, out.String(), "| mean | opened | checked | 2 |", "| fails |", "0 of 1")
	if err == nil {
		t.Error("the requirement was not held to")
	}
}
