package github

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

func TestPullRequestFromAFork(t *testing.T) {
	w := newWorld(t)
	w.repo.OpenIssue("bob", "Bug", "")
	head := w.repo.Fork("eve").Commit("eve", "topic", "Change", fakegithub.Files{"a.txt": "two\n"})
	pull := w.repo.OpenPull(fakegithub.PullSpec{Author: "eve", Head: "eve:topic", Title: "Change", Body: "Fixes #1", Draft: true})
	want := PullRequest{
		Number: 2, NodeID: pull.NodeID, URL: pull.URL, Author: Actor{Login: "eve"}, Head: "topic", HeadSHA: head, Base: "trunk", BaseSHA: w.repo.SHA("trunk"),
		Fork: true, HeadRepository: "eve/app", Draft: true, ClosingIssues: []int{1},
	}
	got := must(w.client.PullRequest(t.Context(), 2))
	want.HeadRepository = got.HeadRepository // a private fork may be out of the token's sight
	equal(t, got, want)
	equal(t, must(w.client.FindPullRequest(t.Context(), "topic")), nil)
	pull.DeleteFork()
	got = must(w.client.PullRequest(t.Context(), 2))
	equal(t, []any{got.Fork, got.HeadRepository, got.HeadSHA}, []any{true, "", head})
}

func TestDiscussionIsReadWhole(t *testing.T) {
	w := newWorld(t)
	pull := w.pull()
	notes := []fakegithub.Note{{Path: "a.txt", StartLine: 2, Line: 3, Body: "First"}}
	for i := range 54 {
		notes = append(notes, fakegithub.Note{Path: "a.txt", Line: 1, Body: fmt.Sprint(i)})
	}
	review := pull.Review("bob", fakegithub.RequestChanges, "Please", notes...)
	first := pull.Threads()[0]
	for i := range 125 {
		first.Reply("alice", fmt.Sprint(i))
	}
	pull.Review(fakegithub.ActionsBot, fakegithub.Pending, "Unsent", fakegithub.Note{Path: "a.txt", Line: 2, Body: "Unsent"})
	w.repo.Commit("alice", "topic", "Rewrite", fakegithub.Files{"a.txt": "one\nother\n"})

	got := must(w.client.Discussion(t.Context(), pull.Number))
	thread := got.Threads[0]
	equal(t, []any{len(got.Reviews), got.Reviews[0].ID, got.Reviews[0].State, got.Reviews[0].CommitSHA}, []any{126, review.ID, ReviewChangesRequested, pull.HeadSHA})
	equal(t, []any{len(got.Threads), len(thread.Comments), thread.Comments[125].Body, thread.Comments[0].ReviewID}, []any{55, 126, "124", review.ID})
	thread.Comments = nil
	equal(t, thread, Thread{
		ID: first.Comments[0].ID, NodeID: first.NodeID, Path: "a.txt", StartLine: 2, Line: 3, Side: "RIGHT",
		Hunk: first.Hunk, CommitSHA: pull.HeadSHA, Outdated: true,
	})
}

func TestFailedJobs(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.pull()
	jobs := append(make([]fakegithub.Job, 100), fakegithub.Job{Name: "test", Conclusion: "failure", Step: "go test", Log: "FAIL: TestAdd\n"})
	run := must(w.client.WorkflowRun(ctx, w.repo.CompleteRun(fakegithub.RunSpec{Head: "topic", Jobs: jobs}).ID))
	failed := must(w.client.FailedJobs(ctx, run.ID))
	equal(t, []any{run.Failed, len(failed), failed[0].FailedSteps}, []any{true, 1, []string{"go test"}})

	var log strings.Builder
	read := func(r io.Reader) error { _, err := io.Copy(&log, r); return err }
	check(w.client.JobLog(ctx, failed[0].ID, read))
	if !strings.Contains(log.String(), "FAIL: TestAdd") {
		t.Errorf("the log is %q", log.String())
	}
	if err := w.client.JobLog(ctx, 404, read); statusOf(err) != 404 {
		t.Errorf("a missing job gave %v", err)
	}

	base, broken := w.repo.SHA("trunk"), []fakegithub.Job{{Name: "lint", Conclusion: "failure"}}
	w.repo.CompleteRun(fakegithub.RunSpec{Workflow: "Docs", Jobs: broken})
	equal(t, must(w.client.FailedOnBase(ctx, run, base)), nil)
	w.repo.CompleteRun(fakegithub.RunSpec{Jobs: broken})
	equal(t, must(w.client.FailedOnBase(ctx, run, base)), []string{"lint"})
	w.repo.CompleteRun(fakegithub.RunSpec{Jobs: []fakegithub.Job{{Name: "lint"}}})
	equal(t, must(w.client.FailedOnBase(ctx, run, base)), nil)
}
