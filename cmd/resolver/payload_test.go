//go:build integration

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakegithub/githubtest"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
	"github.com/issueresolver/issue-resolver/internal/sample"
	"github.com/issueresolver/issue-resolver/internal/story"
)

// labeledExample returns GitHub's own example of issues.labeled, byte for byte.
func labeledExample(t *testing.T) []byte {
	data, err := os.ReadFile(filepath.Join(os.Getenv("RESOLVER_TEST_TOOLS"), "node_modules/@octokit/webhooks-examples/api.github.com/index.json"))
	var webhooks []struct {
		Name     string
		Examples []json.RawMessage
	}
	if err != nil || json.Unmarshal(data, &webhooks) != nil {
		t.Fatal("run .ci/tools first: ", err)
	}
	for _, webhook := range webhooks {
		for _, example := range webhook.Examples {
			var payload struct{ Action string }
			if webhook.Name == "issues" && json.Unmarshal(example, &payload) == nil && payload.Action == "labeled" {
				return example
			}
		}
	}
	t.Fatal("there is no example of issues.labeled")
	return nil
}

func TestGitHubsOwnPayloadEndsInAProvenPullRequest(t *testing.T) {
	t.Parallel()
	payload := labeledExample(t)
	for _, api := range fakemodel.APIs() {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			server := githubtest.New(t)
			repo := server.AddRepo(fakegithub.RepoSpec{Name: "Codertocat/Hello-World", DefaultBranch: "master", Files: sample.Files()})
			repo.Grant(fakegithub.Admin, "Codertocat")
			issue := repo.OpenIssue("Codertocat", sample.Title, sample.Body)
			job := issue.AddLabel("Codertocat", "bug").ActionEnv(repo.ActionsToken())
			if err := os.WriteFile(job["GITHUB_EVENT_PATH"], payload, 0o600); err != nil {
				t.Fatal(err)
			}
			model, _ := hosted(t, api, sample.Fix()...)
			// The standard library is compiled anew in each sandbox, so one is enough.
			if cache, _ := exec.Command("go", "env", "GOCACHE").Output(); api != fakemodel.APIs()[0] {
				job["INPUT_SANDBOX"], job["INPUT_ENV"] = "none", "GOCACHE="+string(cache)
			}
			step := program(t, "action", job, model, fakegithub.Env{"INPUT_LABEL": "bug", "RESOLVER_SANDBOX": ""}).exits(0)

			pull := githubtest.ViewPull(t, server, repo, 2)
			if diff := cmp.Diff(fakegithub.Files(sample.Fixed()), repo.Files(pull.HeadRefName)); diff != "" || step.outputs()["proof"] != "proven" {
				t.Errorf("%v\n%s", step.outputs(), diff)
			}
			if pull.IsDraft || len(pull.ClosingIssuesReferences) != 1 || !strings.Contains(pull.Body, "got 3, want 2.5") {
				t.Errorf("gh shows %+v", pull)
			}
			story.Holds(t, issue.Comments()[0].Body, "✅ **Opened #2.**", "**Proven:**", "**2 files**", "4 steps", "edit stats.go")
		})
	}
}
