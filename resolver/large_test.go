//go:build integration

package resolver_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/findings"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/threads"
)

func TestAReviewWith150Threads(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := personsPull(s, fakegithub.Files{"long.txt": strings.Repeat("a line of a length that lines of code often have\n", 150)})
	notes, texts := make([]fakegithub.Note, 150), make([]string, 150)
	for i := range notes {
		texts[i] = fmt.Sprintf("Remark %d. %sThe end of %d.", i, strings.Repeat("word ", 60), i)
		notes[i] = fakegithub.Note{Path: "long.txt", Line: i + 1, Body: texts[i]}
	}
	review := pull.Review(story.Maintainer, fakegithub.RequestChanges, "/resolver", notes...)
	var answers []threads.Answer
	for i, thread := range pull.Threads() {
		answers = append(answers, answer(thread, []threads.Status{threads.Fixed, threads.Declined}[i%2], "As it is."))
	}
	run := s.Run(review.Event, multiply, finishThreads(answers...)).Want(record.Updated)
	story.Holds(t, run.Seen(), texts...)
	wantReplies(t, pull, slices.Repeat([]int{1}, 150)...)
	for i, thread := range pull.Threads() {
		if thread.Resolved != (i%2 == 0) {
			t.Errorf("thread %d: resolved is %v", i, thread.Resolved)
		}
	}
	s.Run(command(pull, "/resolver")).Want(record.Answered)
}

func TestAPullRequestOf5000Files(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	files := fakegithub.Files{}
	for i := range 5000 {
		files[fmt.Sprintf("many/%02d/%04d.txt", i/100, i)] = strings.Repeat(fmt.Sprintln("file", i), 10)
	}
	pull := personsPull(s, files)
	review := s.Run(command(pull, "/resolver review"), finishReview("Large.", findings.Finding{Path: "many/49/4999.txt", Line: 3, Severity: "low", Body: "The last."})).Want(record.Reviewed)
	if story.Holds(t, review.Seen(), "more changed files, not listed"); len(review.Seen()) > 350_000 || len(botsReviews(pull)[0].Comments) != 1 {
		t.Errorf("the prompt has %d bytes, and the review is %+v", len(review.Seen()), botsReviews(pull)[0])
	}
	followUp := s.Run(command(pull, "/resolver multiply"), multiply, story.Finish("Done.")).Want(record.Updated)
	story.Holds(t, followUp.Summary(pull.Issue), "**1 file** (+1 −1)")
}

func TestAJobLogOf50MB(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := botsPull(s)
	noise := strings.Repeat("compiling one more of very many modules, as it should be\n", 25<<20/57)
	failed := pull.FailCI("##[group]Run make\nmake\n##[endgroup]\n" + noise + "--- FAIL: TestNeedle (0.00s)\n" + noise + "##[error]Process completed with exit code 1.\n")
	run := s.Run(failed.Event, story.Write("README", "Adds.\n"), story.Finish("Mended.")).Want(record.Updated)
	if story.Holds(t, run.Seen(), "FAIL: TestNeedle"); len(run.Seen()) > 50_000 {
		t.Errorf("the prompt has %d bytes", len(run.Seen()))
	}
}
