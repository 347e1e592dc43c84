package resolver_test

import (
	"slices"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/findings"
	"github.com/issueresolver/issue-resolver/resolver/threads"
)

const (
	topic       = "topic"
	multiplying = "# Multiplies.\nproduct=$(($1 + $2))\necho $product\n"
	multiplied  = "# Multiplies.\nproduct=$(($1 * $2))\necho $product\n"
)

// personsPull opens a pull request that adds mul.sh with a bug in its second line.
func personsPull(s *story.Story, more ...fakegithub.Files) *fakegithub.Pull {
	return pullFrom(s, s.Repo, "colleague", more...)
}

func forksPull(s *story.Story) (*fakegithub.Repo, *fakegithub.Pull) {
	fork := s.Repo.Fork(story.Reporter)
	return fork, pullFrom(s, fork, story.Reporter)
}

func pullFrom(s *story.Story, repo *fakegithub.Repo, author string, more ...fakegithub.Files) *fakegithub.Pull {
	for _, files := range append([]fakegithub.Files{{"mul.sh": multiplying}}, more...) {
		repo.Commit(author, topic, "Multiply", files)
	}
	return s.Repo.OpenPull(fakegithub.PullSpec{Author: author, Head: repo.Owner + ":" + topic, Title: "Multiply", Body: "It is new. Closes #1."})
}

// botsPull has the bot fix the story's issue.
func botsPull(s *story.Story) *fakegithub.Pull {
	s.Run(s.Label(), story.Fix()...).Want("opened")
	s.GitHub.Advance(time.Second)
	return s.Repo.Pulls()[0]
}

func command(pull *fakegithub.Pull, text string) *fakegithub.Event {
	return pull.Comment(story.Maintainer, text).Event
}

// remark starts a thread at a line of mul.sh.
func remark(pull *fakegithub.Pull, author string, line int, text string) *fakegithub.Thread {
	pull.Review(author, fakegithub.Commented, "", fakegithub.Note{Path: "mul.sh", Line: line, Body: text})
	all := pull.Threads()
	return all[len(all)-1]
}

func answer(thread *fakegithub.Thread, status threads.Status, reply string) threads.Answer {
	return threads.Answer{ID: thread.Comments[0].ID, Status: status, Reply: reply}
}

func finishThreads(answers ...threads.Answer) llmtest.Step {
	return llmtest.Call("finish", map[string]any{"summary": "Done as asked.", "title": "Really multiply", "threads": answers})
}

func finishReview(summary string, found ...findings.Finding) llmtest.Step {
	return llmtest.Call("finish", map[string]any{"summary": summary, "findings": found})
}

// wantReplies checks how many replies the bot has given in each thread, and returns the last of each.
func wantReplies(t *testing.T, pull *fakegithub.Pull, want ...int) (last []string) {
	t.Helper()
	var got []int
	for _, thread := range pull.Threads() {
		replies := slices.DeleteFunc(slices.Clone(thread.Comments[1:]), func(c *fakegithub.ReviewComment) bool { return c.Author != fakegithub.ActionsBot })
		got, last = append(got, len(replies)), append(last, "")
		if len(replies) > 0 {
			last[len(last)-1] = replies[len(replies)-1].Body
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the threads have %v replies, not %v", got, want)
	}
	return last
}

// botsReviews leaves out the empty reviews that carry replies.
func botsReviews(pull *fakegithub.Pull) []*fakegithub.Review {
	return slices.DeleteFunc(pull.Reviews(), func(review *fakegithub.Review) bool {
		return review.Author != fakegithub.ActionsBot || review.Body == ""
	})
}

func wantFile(t *testing.T, s *story.Story, branch, path, want string) {
	t.Helper()
	if got, _ := s.Repo.File(branch, path); got != want {
		t.Errorf("%s on %s is %q, not %q", path, branch, got, want)
	}
}

func wantBranches(t *testing.T, s *story.Story, want ...string) {
	t.Helper()
	if got := s.Repo.Branches(); !slices.Equal(got, want) {
		t.Errorf("the branches are %v, not %v", got, want)
	}
}
