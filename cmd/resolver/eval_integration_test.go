//go:build integration

package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/story"
)

const sweBenchVersion = "5.0.2"

// sweBenchPython installs the official package, once if there is a folder for tools.
func sweBenchPython(t *testing.T) string {
	venv := filepath.Join(cmp.Or(os.Getenv("RESOLVER_TEST_TOOLS"), t.TempDir()), "swebench-"+sweBenchVersion)
	const install = `[ -e "$0/installed" ] || { python3 -m venv "$0" && "$0/bin/pip" install -q --no-compile "swebench==$1" && touch "$0/installed"; }`
	if output, err := exec.Command("sh", "-c", install, venv, sweBenchVersion).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return filepath.Join(venv, "bin", "python")
}

func TestSWEBenchLoadsThePredictions(t *testing.T) {
	t.Parallel()
	b := newBenchmarkSet(t)
	env, _ := hosted(t, llm.Messages, append([]llmtest.Step{story.Write("café.txt", "a\u2028b\r\n")}, story.Fix()...)...)
	b.evaluate(t, "", env).exits(0)

	load := exec.Command(sweBenchPython(t), "-c", `
import sys
from swebench.harness.utils import get_predictions_from_file
[prediction] = get_predictions_from_file(sys.argv[1], sys.argv[2], "test")
assert prediction["instance_id"] == "acme__calc-1" and prediction["model_name_or_path"], prediction
sys.stdout.write(prediction["model_patch"])`, b.predictions, b.instances)
	var stderr strings.Builder
	load.Env, load.Stderr = []string{"HOME=" + t.TempDir(), "PYTHONUTF8=1", "HF_HUB_OFFLINE=1"}, &stderr
	patch, err := load.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	if got := shell(t, b.clone, string(patch), "git checkout -q "+b.commit+" && git apply --whitespace=nowarn && cat café.txt && sh add.sh 2 2"); got != "a\u2028b\r\n4" {
		t.Errorf("got %q", got)
	}
}

func TestEvalHidesTheAnswersInAVisibleFolder(t *testing.T) {
	t.Parallel()
	b := newBenchmarkSet(t)
	shown := filepath.Dir(b.dir)
	if err := os.WriteFile(filepath.Join(shown, "notes"), []byte("in plain sight"), 0o644); err != nil {
		t.Fatal(err)
	}
	look := story.Bash("cat " + shown + "/notes " + b.instances + " " + b.clone + "/add.sh")
	env, model := hosted(t, llm.Messages, look, story.Finish("Nothing."))
	program(t, "eval|"+b.instances+"|--repos|"+b.dir+"|--mounts|"+shown, env).exits(0)
	story.Holds(t, story.Run{Model: model}.Seen(), "in plain sight")
	story.Lacks(t, story.Run{Model: model}.Seen(), "GOLD")
}
