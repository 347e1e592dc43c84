//go:build integration

package trigger

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type examples struct {
	Name     string
	Examples []json.RawMessage
}

func githubExamples(t *testing.T) (all []examples) {
	data, err := os.ReadFile(filepath.Join(os.Getenv("RESOLVER_TEST_TOOLS"), "node_modules/@octokit/webhooks-examples/api.github.com/index.json"))
	if err == nil {
		err = json.Unmarshal(data, &all)
	}
	if err != nil {
		t.Fatalf("install @octokit/webhooks-examples under $RESOLVER_TEST_TOOLS: %v", err)
	}
	return all
}

// field gives the value at a dotted path, or nil.
func field(value any, path string) any {
	for name := range strings.SplitSeq(path, ".") {
		parent, _ := value.(object)
		value = parent[name]
	}
	return value
}

// Each example is tried as it is, and then reworded so that it addresses the bot.
func TestGitHubsExamplePayloads(t *testing.T) {
	asIs := map[string]Kind{"issues.closed": Stop, "pull_request.closed": Stop}
	reworded := map[string]Kind{
		"issues.closed": Stop, "issues.labeled": Fix, "issues.unlabeled": Stop, "issue_comment.created": Fix,
		"pull_request.closed": Stop, "pull_request.labeled": Fix, "pull_request.unlabeled": Stop,
		"pull_request_review.submitted": Fix, "pull_request_review_comment.created": Fix, "workflow_run.completed": Repair,
	}
	total, started := 0, map[Kind]int{}
	for _, event := range githubExamples(t) {
		for _, data := range event.Examples {
			var payload object
			if err := json.Unmarshal(data, &payload); err != nil {
				t.Fatal(err)
			}
			total++
			checkExample(t, event.Name, payload, asIs)
			for name, changes := range map[string]object{
				"label": {"name": "fix-me"}, "comment": {"body": "/resolver"}, "review": {"body": "/resolver"},
				"workflow_run": {"conclusion": "failure", "event": "push", "head_branch": "resolver/issue-1", "head_repository": payload["repository"]},
			} {
				if part, ok := payload[name].(object); ok {
					payload[name] = with(part, changes)
				}
			}
			started[checkExample(t, event.Name, payload, reworded)]++
		}
	}
	t.Logf("%d examples; reworded, they gave %v", total, started)
	if started[Fix] == 0 || started[Stop] == 0 || started[Repair] == 0 {
		t.Error("the examples do not reach every kind")
	}
}

func checkExample(t *testing.T, name string, payload object, kinds map[string]Kind) Kind {
	action, _ := payload["action"].(string)
	want := kinds[name+"."+action]
	subject := payload["issue"]
	if subject == nil {
		subject = payload["pull_request"]
	}
	if want != Repair && field(payload, "sender.type") == "Bot" || want == Fix && field(subject, "state") == "closed" {
		want = ""
	}
	data, _ := json.Marshal(payload)
	got, err := FromEvent(name, data, Rules{})
	if _, ignored := errors.AsType[Ignored](err); got.Kind != want || ignored != (want == "") {
		t.Errorf("%s.%s: got %q, %v; want %q", name, action, got.Kind, err, want)
	}
	if err == nil && (got.Owner+"/"+got.Repository != field(payload, "repository.full_name") || got.Sender != field(payload, "sender.login") ||
		got.At.IsZero() || want != Repair && float64(got.Number) != field(subject, "number")) {
		t.Errorf("%s.%s: wrong facts in %+v", name, action, got)
	}
	return got.Kind
}
