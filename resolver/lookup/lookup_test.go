package lookup

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakegithub/githubtest"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

func TestOnlyThisRepositoryIsReadAndAsItStoodAtTheRequest(t *testing.T) {
	t.Parallel()
	gh := githubtest.New(t)
	files := fakegithub.Files{"a.txt": "a\n"}
	repo, vault := gh.NewRepo("acme/app", files), gh.AddRepo(fakegithub.RepoSpec{Name: "acme/vault", Private: true, Files: files})
	repo.Grant(fakegithub.Write, "alice")
	vault.Grant(fakegithub.Write, "alice")
	failure := func(r *fakegithub.Repo, actor, log string) *fakegithub.Run {
		return r.CompleteRun(fakegithub.RunSpec{Actor: actor, Jobs: []fakegithub.Job{{Name: "test", Conclusion: "failure", Log: log}}})
	}
	vault.OpenIssue("alice", "A crash", "FORBIDDEN: see repo acme vault, org or user")
	foreign, early := failure(vault, "alice", "FORBIDDEN\n"), failure(repo, "eve", "one\nFAIL: early\n")
	fork := repo.Fork("eve")
	fork.Commit("eve", "topic", "Try", fakegithub.Files{"a.txt": "approved line\n"})
	pull := repo.OpenPull(fakegithub.PullSpec{Author: "eve", Head: "eve:topic", Title: "Mend a crash"})
	pull.Review("bob", fakegithub.Commented, "An early review.", fakegithub.Note{Path: "a.txt", Line: 1, Body: "An early note."})
	onHead := pull.FailCI("FAIL: on the head\n")
	gh.Advance(time.Minute)
	at := gh.Now()
	gh.Advance(time.Minute)
	pull.Rename("eve", "FORBIDDEN crash")
	pull.Comment("eve", "FORBIDDEN")
	pull.Review("bob", fakegithub.Commented, "FORBIDDEN", fakegithub.Note{Path: "a.txt", Line: 1, Body: "FORBIDDEN"})
	fork.Commit("eve", "topic", "Swap", fakegithub.Files{"a.txt": "FORBIDDEN\n"})
	repo.OpenIssue("eve", "FORBIDDEN crash", "")
	strangers, writers := failure(repo, "eve", "FORBIDDEN\n"), failure(repo, "alice", "FAIL: by a writer\n")

	// A person's token, unlike an App's, reaches the other repository.
	host, err := github.New(github.Options{Token: gh.UserToken("alice"), Endpoints: github.Endpoints{API: gh.APIURL}})
	if err != nil {
		t.Fatal(err)
	}
	tool := Tool(host.Client(github.Access{Owner: "acme", Name: "app"}), job.Subject{Trigger: trigger.Trigger{At: at}}, 100_000)
	ofJob := func(id int64) string { return fmt.Sprintf(`{"job": %d}`, id) }
	for asked, wanted := range map[string][]string{
		`{"query": "crash"}`:                       {"#1 (open pull request) Mend a crash"},
		`{"query": "crash repo:acme/vault"}`:       {"Nothing in this repository"},
		`{"query": "crash\" OR org:acme \"crash"}`: {"Nothing in this repository"},
		`{"query": "crash\nuser:acme"}`:            {"Nothing in this repository"},
		`{"query": "::"}`:                          {"no word"},
		`{"number": 1}`:                            {"# Mend a crash", "An early review.", "An early note.", "+approved line", fmt.Sprintf("test (job %d)", onHead.JobID(0))},
		`{"number": 2}`:                            {"no such thing"},
		`{"number": 99}`:                           {"no such thing"},
		`{}`:                                       {fmt.Sprint(early.JobID(0)), fmt.Sprint(writers.JobID(0))},
		ofJob(early.ID):                            {fmt.Sprintf("test (job %d) failed", early.JobID(0))},
		ofJob(early.JobID(0)):                      {"FAIL: early"},
		ofJob(writers.JobID(0)):                    {"FAIL: by a writer"},
		ofJob(strangers.JobID(0)):                  {"after the request"},
		ofJob(foreign.JobID(0)):                    {"no such thing"},
		fmt.Sprintf(`{"job": %d, "query": "fail"}`, early.JobID(0)): {"2\tFAIL: early"},
	} {
		call, err := tool.Bind(asked)
		if err != nil {
			t.Fatal(err)
		}
		got, err := call.Execute(t.Context())
		for _, part := range wanted {
			if err != nil || !strings.Contains(got.Text, part) || strings.Contains(got.Text, "FORBIDDEN") {
				t.Errorf("%s should give %q, and gave %v:\n%s", asked, part, err, got.Text)
			}
		}
	}
	for _, request := range gh.Requests() {
		if request.Writes || strings.Contains(request.String(), "vault") || strings.Contains(request.Body, ":acme/vault") {
			t.Error(request, request.Body)
		}
	}
}
