//go:build integration

package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

func smallRepository() fakegithub.RepoSpec {
	return fakegithub.RepoSpec{Name: "acme/calc", Files: story.Files()}
}

// goSource has about 11,500 files.
func goSource(b *testing.B) fakegithub.RepoSpec {
	source, _ := gittest.GoSource(b)
	return fakegithub.RepoSpec{Name: "acme/calc", From: source.Dir}
}

// medians collects a benchmark's figures by their unit.
type medians map[string][]float64

func (m medians) note(unit string, value float64) { m[unit] = append(m[unit], value) }

func (m medians) noteTime(unit string, value time.Duration) { m.note(unit, value.Seconds()*1000) }

func (m medians) of(unit string) float64 {
	return slices.Sorted(slices.Values(m[unit]))[len(m[unit])/2]
}

func (m medians) report(b *testing.B) {
	for unit := range m {
		b.ReportMetric(m.of(unit), unit)
	}
	b.ReportMetric(0, "ns/op")
}

// pullsOpened gives the time of each new pull request.
func pullsOpened(s *story.Story) <-chan time.Time {
	opened := make(chan time.Time, 1)
	s.GitHub.Observe(func(exchange fakegithub.Exchange) {
		if exchange.Method == "POST" && strings.HasSuffix(exchange.Path, "/pulls") {
			opened <- time.Now()
		}
	})
	return opened
}

// startBot starts an entry point with a model. There is no set-up, and the check takes no time.
func startBot(b *testing.B, s *story.Story, entry string, step llmtest.Step) func(*fakegithub.Issue) {
	model := fakemodel.Start(llmtest.New().ThenAlways(step))
	b.Cleanup(model.Close)
	env := fakegithub.Env(model.Env(llm.Messages))
	env["RESOLVER_SETUP"], env["RESOLVER_CHECK"] = "none", "true"
	return entryPoints[entry](b, s, env)
}

// stopwatch is a model that fixes each issue in two steps, and notes when.
type stopwatch struct{ asked, finished chan time.Time }

func (w stopwatch) step(request llm.Request) (llm.Response, error) {
	if len(request.Messages) == 1 {
		w.asked <- time.Now()
		return story.Bash("echo fixed > fix.txt")(request)
	}
	w.finished <- time.Now()
	return llmtest.Call("finish", map[string]string{"summary": "Fixed.", "test_command": "test -e fix.txt"})(request)
}

// firstAndLast gives the times of a run's first request and of its last finish.
func (w stopwatch) firstAndLast() (asked, finished time.Time) {
	asked, finished = <-w.asked, <-w.finished
	for len(w.finished) > 0 {
		finished = <-w.finished
	}
	return asked, finished
}

// entryPoints each return a function that carries one labelled issue to its end.
var entryPoints = map[string]func(b *testing.B, s *story.Story, env fakegithub.Env) func(*fakegithub.Issue){
	"action": func(b *testing.B, s *story.Story, env fakegithub.Env) func(*fakegithub.Issue) {
		return func(issue *fakegithub.Issue) {
			program(b, "action", issue.AddLabel(story.Maintainer, "fix-me").ActionEnv(s.Repo.ActionsToken()), env).exits(0)
		}
	},
	"fix": func(b *testing.B, s *story.Story, env fakegithub.Env) func(*fakegithub.Issue) {
		return func(issue *fakegithub.Issue) {
			program(b, "fix|"+issue.URL, s.GitHub.Env(s.GitHub.UserToken(story.Maintainer)), env).exits(0)
		}
	},
	"serve": startServer,
	// The server has never seen the head of the default branch.
	"serve-after-push": startServer,
}

func startServer(b *testing.B, s *story.Story, env fakegithub.Env) func(*fakegithub.Issue) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || free.Close() != nil {
		b.Fatal(err)
	}
	address, app := "http://"+free.Addr().String(), s.GitHub.NewApp("resolver")
	app.Install("acme")
	app.SetWebhook(fakegithub.Webhook{URL: address + "/webhook"})
	server := program(b, "serve|--accounts=acme|--listen="+free.Addr().String(), app.Env(), env)
	if err := server.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		_ = server.Process.Signal(os.Interrupt)
		server.exits(0)
	})
	await := func(done func() bool) {
		for deadline := time.Now().Add(10 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				b.Fatal("the server did not answer")
			}
		}
	}
	await(func() bool {
		response, err := http.Get(address + "/readyz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return func(issue *fakegithub.Issue) {
		app.Deliver(issue.AddLabel(story.Maintainer, "fix-me"))
		await(func() bool {
			work, _ := os.ReadDir(filepath.Join(server.env["HOME"], ".local/state/resolver/work"))
			if len(work) > 0 || len(issue.Comments()) == 0 {
				return false
			}
			marker, _ := record.ReadMarker(issue.Comments()[0].Body)
			return marker.Outcome != ""
		})
		if summary := issue.Comments()[0].Body; !strings.Contains(summary, "**Opened") {
			b.Fatal(summary)
		}
	}
}

// BenchmarkLabelToPullRequest adds 100 ms to every GitHub call. The tests take
// no time, so all that is measured is the bot's own. The figures are medians.
func BenchmarkLabelToPullRequest(b *testing.B) {
	for size, spec := range map[string]fakegithub.RepoSpec{"tiny": smallRepository(), "large": goSource(b)} {
		for entry := range entryPoints {
			b.Run(size+"/"+entry, func(b *testing.B) { timeRuns(b, story.In(b, spec), entry) })
		}
	}
}

func timeRuns(b *testing.B, s *story.Story, entry string) {
	watch, opened, figures := stopwatch{make(chan time.Time, 1), make(chan time.Time, 8)}, pullsOpened(s), medians{}
	carry := startBot(b, s, entry, watch.step)
	s.GitHub.SetLatency(100 * time.Millisecond)
	carry(s.Repo.OpenIssue(story.Reporter, "Warm up", ""))
	watch.firstAndLast()
	<-opened
	for b.Loop() {
		if strings.HasSuffix(b.Name(), "after-push") {
			s.Repo.Commit(story.Maintainer, "main", "Move on", fakegithub.Files{"now.txt": time.Now().String()})
		}
		began := time.Now()
		if err := exec.Command("git", "clone", "-q", "--depth", "1", s.Repo.CloneURL, filepath.Join(b.TempDir(), "clone")).Run(); err != nil {
			b.Fatal(err)
		}
		figures.noteTime("clone-ms", time.Since(began))

		issue, calls := s.Repo.OpenIssue(story.Reporter, fmt.Sprint("Issue ", began), "See fmt/print.go:100."), len(s.GitHub.Requests())
		began = time.Now()
		carry(issue)
		asked, finished := watch.firstAndLast()
		figures.noteTime("first-request-ms", asked.Sub(began))
		figures.noteTime("finish-to-pr-ms", (<-opened).Sub(finished))
		figures.noteTime("whole-ms", time.Since(began))
		requests := s.GitHub.Requests()[calls:]
		all := len(requests)
		api := len(slices.DeleteFunc(requests, func(request fakegithub.Request) bool { return request.Kind == fakegithub.Git }))
		figures.note("api-calls", float64(api))
		figures.note("git-requests", float64(all-api))
	}
	figures.report(b)
}
