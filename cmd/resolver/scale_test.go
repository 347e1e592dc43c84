//go:build integration

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/footprint"
	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/internal/story"
)

var hostedEntries = []string{"action", "serve"}

func newIssue(s *story.Story) *fakegithub.Issue {
	return s.Repo.OpenIssue(story.Reporter, fmt.Sprint("Issue ", time.Now()), "")
}

// BenchmarkIdleStep times steps that change nothing, after one that did, from
// the model's reply to its next request.
func BenchmarkIdleStep(b *testing.B) {
	const steps = 40
	specs := map[string]fakegithub.RepoSpec{"small-ms": smallRepository(), "large-ms": goSource(b)}
	for _, entry := range hostedEntries {
		b.Run(entry, func(b *testing.B) {
			figures := medians{}
			for b.Loop() {
				for unit, spec := range specs {
					var replied time.Time
					s := story.In(b, spec)
					startBot(b, s, entry, func(request llm.Request) (llm.Response, error) {
						done := len(request.Messages) / 2
						if done > 1 && done <= steps {
							figures.noteTime(unit, time.Since(replied))
						}
						replied = time.Now()
						if done == 0 {
							return story.Bash("echo fixed > fix.txt")(request)
						} else if done < steps {
							return story.Bash(fmt.Sprint("echo ", done))(request)
						}
						return story.Finish("Fixed.")(request)
					})(newIssue(s))
				}
			}
			figures.note("large/small", figures.of("large-ms")/figures.of("small-ms"))
			figures.report(b)
		})
	}
}

// BenchmarkManyFiles times the delivery of 5,000 files, from the end of the command that
// changes them to the open pull request, beside git's add, commit and push of the like.
func BenchmarkManyFiles(b *testing.B) {
	for name, work := range map[string]struct {
		spec   fakegithub.RepoSpec
		script string
	}{
		"edited": {goSource(b), `git ls-files '*.go' | head -5000 | while read -r f; do echo "// $mark" >>"$f"; done`},
		"new": {smallRepository(), `mkdir -p $(seq -f many/%g 50); awk -v mark=$mark 'BEGIN { for (i = 0; i < 5000; i++) {
			f = "many/" (i % 50 + 1) "/" i ".txt"; for (n = 0; n < 30; n++) print f, mark, n >f; close(f) } }'`},
	} {
		script := "mark=$(date +%s%N)\n" + work.script
		for _, entry := range hostedEntries {
			b.Run(name+"/"+entry, func(b *testing.B) {
				s, changed, figures := story.In(b, work.spec), make(chan time.Time, 1), medians{}
				opened := pullsOpened(s)
				carry := startBot(b, s, entry, func(request llm.Request) (llm.Response, error) {
					if len(request.Messages) == 1 {
						return story.Bash(script + "\ndate +%s%N")(request)
					}
					if len(request.Messages) == 3 {
						var nanoseconds int64
						if _, err := fmt.Sscan(request.Messages[2].Results[0].Text, &nanoseconds); err != nil {
							b.Error(err)
						}
						changed <- time.Unix(0, nanoseconds)
					}
					return story.Finish("Changed.")(request)
				})
				for b.Loop() {
					carry(newIssue(s))
					bot, plain := (<-opened).Sub(<-changed), timePlainGit(b, s, script)
					figures.noteTime("bot-ms", bot)
					figures.noteTime("git-ms", plain)
					figures.note("bot/git", bot.Seconds()/plain.Seconds())
				}
				story.Holds(b, s.Repo.Issue(2).Comments()[0].Body, "5000 files")
				figures.report(b)
			})
		}
	}
}

func timePlainGit(b *testing.B, s *story.Story, script string) time.Duration {
	dir, url := b.TempDir(), strings.Replace(s.Repo.CloneURL, "://", "://x-access-token:"+s.Repo.ActionsToken()+"@", 1)
	gittest.Sh(b, dir, "git clone -q --depth 1 "+url+" .\n"+script)
	began := time.Now()
	gittest.Sh(b, dir, "git add -A; git commit -qm Change; git push -q origin HEAD:refs/heads/plain-$(date +%s%N)")
	return time.Since(began)
}

// BenchmarkLargeFile delivers 90 MB that cannot be compressed, and samples the
// memory of the bot with its sandboxes and every program that it starts.
func BenchmarkLargeFile(b *testing.B) {
	for _, entry := range hostedEntries {
		b.Run(entry, func(b *testing.B) {
			s, figures := story.In(b, smallRepository()), medians{}
			opened := pullsOpened(s)
			carry := startBot(b, s, entry, func(request llm.Request) (llm.Response, error) {
				if len(request.Messages) == 1 {
					return story.Bash("head -c 90000000 /dev/urandom >large.bin")(request)
				}
				return story.Finish("Added.")(request)
			})
			for b.Loop() {
				began := time.Now()
				figures.note("peak-PSS-MB", peakMemory(func() { carry(newIssue(s)) }))
				figures.noteTime("to-pr-ms", (<-opened).Sub(began))
			}
			story.Holds(b, s.Repo.Issue(2).Comments()[0].Body, "large.bin")
			figures.report(b)
		})
	}
}

// peakMemory leaves out the fake GitHub and the git programs that it starts.
func peakMemory(work func()) float64 {
	ended, result := make(chan struct{}), make(chan float64)
	go func() {
		for peak := 0.0; ; {
			for _, child := range footprint.Children("self") {
				if name, _ := os.ReadFile("/proc/" + child + "/comm"); string(name) == "resolver\n" {
					peak = max(peak, footprint.Megabytes(child))
				}
			}
			select {
			case <-ended:
				result <- peak
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	func() {
		defer close(ended)
		work()
	}()
	return <-result
}
