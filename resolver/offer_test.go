package resolver_test

import (
	"os"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/threads"
)

func TestAForkIsOfferedSuggestionsAndAPatch(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	fork, pull := forksPull(s)
	s.Connect(github.Options{Token: s.Repo.ActionsToken(fakegithub.Permissions{"contents": "read", "issues": "write", "pull_requests": "write"})})
	thread := remark(pull, story.Maintainer, 2, "This adds.")
	run := s.Run(command(pull, "/resolver"), multiply, story.Write("add.sh", story.Fixed), finishThreads(answer(thread, threads.Fixed, "Use `*`."))).Want(record.Answered)

	offer, all := botsReviews(pull)[0], pull.Threads()
	story.Holds(t, offer.Body, "cannot push to a fork", "+++ b/add.sh", "+"+story.Fixed)
	story.Lacks(t, offer.Body, "mul.sh")
	story.Holds(t, all[1].Comments[0].Body, "```suggestion\nproduct=$(($1 * $2))\n```")
	story.Holds(t, wantReplies(t, pull, 1, 0)[0], offer.URL, "Use `*`.")
	story.Holds(t, run.Summary(pull.Issue), "offered as suggestions, and a patch")
	if wantBranches(t, s, "main"); all[0].Resolved || all[1].Line != 2 || fork.SHA(topic) != pull.HeadSHA {
		t.Errorf("%+v", all)
	}
}

func TestSuggestionsThatGitHubWillNotAttachPointToThePatch(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	_, pull := forksPull(s)
	s.GitHub.Inject(fakegithub.Fault{On: "POST .*/reviews", Status: 422, Message: "Line could not be resolved"})
	run := s.Run(command(pull, "/resolver fix it"), multiply, story.Finish("Done.")).Want(record.Answered)
	story.Holds(t, run.Summary(pull.Issue), "applied by hand", "runs/"+run.ID)
}

func TestAForksCommitsNeverEnterTheRepository(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	_, pull := forksPull(s)
	s.Set("max-iterations", "1")
	run := s.Run(command(pull, "/resolver fix it"), multiply).Want(record.Stopped)
	patch, _ := os.ReadFile(s.Folder.PatchPath(run.ID))
	story.Holds(t, string(patch), "+product=$(($1 * $2))")
	story.Holds(t, run.Summary(pull.Issue), "runs/"+run.ID)

	s.Set("max-iterations", "9")
	done := story.Finish("Done.")
	s.Run(command(pull, "/resolver fix it"), story.Write("add.sh", "echo 7\n"), done, done, done).Want(record.Failed)
	if wantBranches(t, s, "main"); len(botsReviews(pull)) > 0 {
		t.Error("a failing change was offered")
	}
}

func TestAPatchThatACommentWouldSpoilIsKeptAsAFile(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	_, pull := forksPull(s)
	run := s.Run(command(pull, "/resolver add it"), multiply, story.Bash(`printf 'a\r\n' > run.bat`), story.Finish("Done.")).Want(record.Answered)
	offer := botsReviews(pull)[0]
	if story.Holds(t, offer.Body, "a patch file", "runs/"+run.ID); len(offer.Comments) > 0 {
		t.Errorf("%+v", offer.Comments)
	}
}

func TestAForksHeadIsUsedAsApproved(t *testing.T) {
	t.Parallel()
	for name, ask := range map[string]func(*fakegithub.Pull) *fakegithub.Event{
		"a label":   func(pull *fakegithub.Pull) *fakegithub.Event { return pull.AddLabel(story.Maintainer, "review-me") },
		"a comment": func(pull *fakegithub.Pull) *fakegithub.Event { return command(pull, "/resolver review") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			fork, pull := forksPull(s)
			asked := ask(pull)
			s.GitHub.Advance(time.Minute)
			fork.Commit(story.Reporter, topic, "Later", fakegithub.Files{"mul.sh": "slipped in\n"})
			run := s.Run(asked, story.Bash("cat mul.sh"), finishReview("Fine.")).Want(record.Reviewed)
			story.Lacks(t, run.Seen(), "slipped in")
			if story.Holds(t, run.Summary(pull.Issue), "pushed since commit "+pull.HeadSHA); botsReviews(pull)[0].CommitSHA != pull.HeadSHA {
				t.Error("the review is of another commit")
			}
		})
	}
}

func TestAForkOutOfReachIsFetchedByItsPullRefUnlessItIsNewer(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	fork, pull := forksPull(s)
	early := command(pull, "/resolver review")
	s.GitHub.Advance(time.Minute)
	fork.Commit(story.Reporter, topic, "Later", fakegithub.Files{"README": "Later.\n"})
	pull.DeleteFork()
	story.Holds(t, s.Run(early).Want(record.Failed).Reason, "has moved since the request")
	story.Holds(t, s.Run(command(pull, "/resolver review"), finishReview("Fine.")).Want(record.Reviewed).Seen(), "+Later.")
}

func TestADefaultOrProtectedHeadIsOfferedTheChange(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	protected := personsPull(s)
	s.Repo.Protect(topic)
	s.Repo.Commit(story.Maintainer, "release", "Release", fakegithub.Files{"VERSION": "1\n"})
	s.Repo.Commit(story.Maintainer, "main", "Multiply", fakegithub.Files{"mul.sh": multiplying})
	release := s.Repo.OpenPull(fakegithub.PullSpec{Author: story.Maintainer, Head: "main", Base: "release", Title: "Release"})
	for head, pull := range map[string]*fakegithub.Pull{"a protected branch": protected, "the default branch": release} {
		run := s.Run(command(pull, "/resolver multiply"), multiply, story.Finish("Done.")).Want(record.Answered)
		story.Holds(t, run.Summary(pull.Issue), "cannot push to "+head+", so the change is offered as suggestions.")
		wantFile(t, s, pull.Head, "mul.sh", multiplying)
	}
}
