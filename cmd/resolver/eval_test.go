package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

// benchmarkSet is a file of one instance, beside a clone whose later history has the fix.
type benchmarkSet struct{ dir, clone, commit, instances, predictions string }

func newBenchmarkSet(t *testing.T) benchmarkSet {
	dir := t.TempDir()
	b := benchmarkSet{dir: dir, clone: filepath.Join(dir, "acme__calc"), instances: filepath.Join(dir, "in.jsonl"), predictions: filepath.Join(dir, "out.jsonl")}
	if err := os.Mkdir(b.clone, 0o755); err != nil {
		t.Fatal(err)
	}
	b.commit = shell(t, b.clone, story.Buggy, `git init -q && cat >add.sh && git add . && git commit -qm First && git rev-parse HEAD &&
		echo '# GOLD' >>add.sh && git commit -qam GOLD`)
	record, _ := json.Marshal(map[string]string{
		"instance_id": "acme__calc-1", "repo": "acme/calc", "base_commit": b.commit, "problem_statement": "add subtracts",
		"patch": "GOLD", "test_patch": "GOLD", "hints_text": "GOLD", "FAIL_TO_PASS": `["GOLD"]`,
	})
	if err := os.WriteFile(b.instances, record, 0o644); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b benchmarkSet) evaluate(t *testing.T, more string, model fakegithub.Env) *process {
	return program(t, "eval|"+b.instances+"|--repos|"+b.dir+"|-o|"+b.predictions+more, model)
}

func TestEvalWritesAPatchThatApplies(t *testing.T) {
	t.Parallel()
	b := newBenchmarkSet(t)
	look := story.Bash("git log --all; git cat-file --batch-all-objects --batch | tr -cd '[:print:]'")
	env, model := hosted(t, llm.Messages, append([]llmtest.Step{look}, story.Fix()...)...)
	p := b.evaluate(t, "|--check|sh add.sh 1 1", env).exits(0)
	story.Holds(t, p.stderr.String(), "[0/1] acme__calc-1: running", "[1/1] acme__calc-1: 3 steps")
	story.Holds(t, p.stdout.String(), "1 of 1, 1 with a patch", "1 patched", "1 unverified")
	story.Holds(t, story.Run{Model: model}.Seen(), "First")
	story.Lacks(t, story.Run{Model: model}.Seen(), "GOLD")

	var prediction struct {
		Patch string `json:"model_patch"`
	}
	data, _ := os.ReadFile(b.predictions)
	if err := json.Unmarshal(data, &prediction); err != nil {
		t.Fatal(err)
	}
	if sum := shell(t, b.clone, prediction.Patch, "git checkout -q "+b.commit+" && git apply && sh add.sh 2 2"); sum != "4" {
		t.Errorf("with the patch, 2 and 2 make %s", sum)
	}
	story.Holds(t, b.evaluate(t, "|--json", env).exits(0).stdout.String(), `"predictions":1`, `"steps":3`)
}

func TestEvalNamesMistakes(t *testing.T) {
	t.Parallel()
	b := newBenchmarkSet(t)
	env, _ := hosted(t, llm.Messages)
	for more, want := range map[string]string{
		"|--instance|other": `there is no instance "other"`, "|--workers|0": "at least 1", "|-o|out.json": "ends in .jsonl",
		"|-o|" + b.instances: "line 1 is no prediction", "|--repos|nowhere": "--repos",
	} {
		story.Holds(t, b.evaluate(t, more, env).exits(exitWrong).stderr.String(), want)
	}
	story.Holds(t, b.evaluate(t, "|--repos|"+t.TempDir(), env).exits(exitFailed).stderr.String(), "not run:", "has no clone of acme/calc", "again")
}
