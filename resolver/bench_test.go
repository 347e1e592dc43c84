//go:build integration

package resolver_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/lookup"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/threads"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// BenchmarkPullRequests times whole runs, with the fake GitHub's own work.
func BenchmarkPullRequests(b *testing.B) {
	for _, size := range []int{10, 100} {
		b.Run(fmt.Sprint("review/files=", 5*size), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				s, files := story.New(b), fakegithub.Files{}
				for i := range 5 * size {
					files[fmt.Sprintf("src/%d.txt", i)] = strings.Repeat(fmt.Sprintln("a line of file", i), 40)
				}
				asked := command(personsPull(s, files), "/resolver review")
				b.StartTimer()
				s.Run(asked, finishReview("Fine.")).Want(record.Reviewed)
			}
		})
		b.Run(fmt.Sprint("address/threads=", size), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				s, notes := story.New(b), make([]fakegithub.Note, size)
				pull := personsPull(s, fakegithub.Files{"long.txt": strings.Repeat("a line\n", size)})
				for i := range notes {
					notes[i] = fakegithub.Note{Path: "long.txt", Line: i + 1, Body: "Please change this."}
				}
				review := pull.Review(story.Maintainer, fakegithub.RequestChanges, "/resolver", notes...)
				var answers []threads.Answer
				for _, thread := range pull.Threads() {
					answers = append(answers, answer(thread, threads.Fixed, "Changed."))
				}
				b.StartTimer()
				s.Run(review.Event, multiply, finishThreads(answers...)).Want(record.Updated)
			}
		})
	}
}

// BenchmarkBriefing times the way from the label to the model's first request, for an
// issue whose comments each link to another issue and to lines of code.
func BenchmarkBriefing(b *testing.B) {
	for _, comments := range []int{5, 50} {
		b.Run(fmt.Sprint("comments=", comments), func(b *testing.B) {
			var waited time.Duration
			for b.Loop() {
				s := story.New(b)
				for i := range comments {
					other := s.Repo.OpenIssue(story.Reporter, fmt.Sprint("Other ", i), strings.Repeat("A related text. ", 50))
					s.Say(fmt.Sprintf("See #%d and %s/blob/%s/check.sh#L%d", other.Number, s.Repo.URL, s.Repo.SHA("main"), i%3+1))
				}
				labelled := s.Label()
				s.GitHub.SetLatency(100 * time.Millisecond)
				began := time.Now()
				run := s.Run(labelled, func(request llm.Request) (llm.Response, error) {
					waited += time.Since(began)
					s.GitHub.SetLatency(0)
					return story.Finish("Nothing.")(request)
				}).Want(record.Answered)
				story.Holds(b, run.Seen(), "A related text.")
			}
			b.ReportMetric(float64(waited)/float64(b.N), "ns/op")
		})
	}
}

// BenchmarkLookUp times a search and the reading of a pull request, at 100 ms a request.
func BenchmarkLookUp(b *testing.B) {
	for _, size := range []int{10, 100} {
		b.Run(fmt.Sprint("files-and-comments=", size), func(b *testing.B) {
			s, files := story.New(b), fakegithub.Files{}
			for i := range size {
				files[fmt.Sprintf("src/%d.txt", i)] = strings.Repeat(fmt.Sprintln("a line of file", i), 40)
			}
			pull := personsPull(s, files)
			for i := range size {
				pull.Comment(story.Maintainer, fmt.Sprint("Remark ", i))
			}
			s.GitHub.Advance(time.Minute)
			s.GitHub.SetLatency(100 * time.Millisecond)
			client := s.Pipeline.GitHub.Client(github.Access{Owner: s.Repo.Owner, Name: s.Repo.Name})
			for b.Loop() {
				tool := lookup.Tool(client, job.Subject{Trigger: trigger.Trigger{At: s.GitHub.Now()}}, 100_000)
				for asked, want := range map[string]string{`{"query": "subtracts"}`: "#1", fmt.Sprintf(`{"number": %d}`, pull.Number): "a line of file"} {
					answer := gittest.Must(gittest.Must(tool.Bind(asked)).Execute(b.Context()))
					story.Holds(b, answer.Text, want)
				}
			}
		})
	}
}

// BenchmarkAttempts times whole runs in which every attempt proves a fix of its own. Five are the most.
func BenchmarkAttempts(b *testing.B) {
	for _, count := range []int{1, 2, 5} {
		b.Run(fmt.Sprint("attempts=", count), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				s, scripts := story.New(b), make([][]llmtest.Step, count)
				s.Set("attempts", fmt.Sprint(count))
				for i := range scripts {
					scripts[i] = story.ProvenFix(fmt.Sprintln(story.Fixed, "#", i), fmt.Sprint(i, 2, i+2))
				}
				labelled := s.Label()
				b.StartTimer()
				s.RunWith(b.Context(), labelled, llmtest.New().ThenAlways(story.Attempts(scripts...)), asIs).Want(record.Opened)
			}
		})
	}
}
