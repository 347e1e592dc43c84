//go:build integration

package proof_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	stories "github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// BenchmarkWait reports the time from finish to the end of the run, in runs of a check
// that waits. The agent finishes at once, edits an existing test and names the whole suite.
func BenchmarkWait(b *testing.B) {
	const wait = 8 * time.Second
	for name, old := range map[string]string{"green": "true", "old-failure": "false"} {
		b.Run(name, func(b *testing.B) {
			var waited time.Duration
			for b.Loop() {
				base := shellRepository().with(files{
					"tests/slow": fmt.Sprint("sleep ", wait.Seconds()), "tests/old": old, ".github/resolver.yml": "check: bash run\n",
				})
				s := stories.In(b, fakegithub.RepoSpec{Name: "acme/calc", Files: fakegithub.Files(base)})
				run := s.Run(s.Label(), stories.Bash("echo fixed >code; echo grep fixed code >tests/steady"),
					llmtest.Call("finish", map[string]string{"summary": "Fixed.", "test_command": "bash ./run"})).Want(record.Opened)
				if run.Proof != proof.Proven {
					b.Fatal(run.Proof)
				}
				for _, e := range run.Log.Since(0) {
					if stage, ok := record.Read[record.Stage](e); ok && stage == record.Proving {
						waited += time.Since(e.Time)
					}
				}
			}
			b.ReportMetric(waited.Seconds()/wait.Seconds()/float64(b.N), "checks")
		})
	}
}
