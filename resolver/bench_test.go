//go:build integration

package resolver_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/threads"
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
