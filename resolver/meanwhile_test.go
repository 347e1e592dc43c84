package resolver_test

import (
	"context"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/threads"
)

func TestAPullRequestThatEndsDuringTheRunIsLeftAlone(t *testing.T) {
	t.Parallel()
	for state, end := range map[string]func(*fakegithub.Pull){
		"merged": func(pull *fakegithub.Pull) { pull.Squash(story.Maintainer) },
		"closed": func(pull *fakegithub.Pull) { pull.Close(story.Maintainer) },
	} {
		t.Run(state, func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			pull := personsPull(s)
			thread := remark(pull, story.Maintainer, 2, "This adds.")
			finish := finishThreads(answer(thread, threads.Fixed, "Done."))
			run := s.Run(command(pull, "/resolver"), multiply, meanwhile(func() { end(pull) }, finish)).Want(record.Stopped)
			story.Holds(t, run.Summary(pull.Issue), "was "+state+" during the run", "The work is on [`resolver/pr-2`]")
			story.Lacks(t, run.Summary(pull.Issue), "Updated", "to go on")
			wantReplies(t, pull, 0)
			wantFile(t, s, "resolver/pr-2", "mul.sh", multiplied)
			if s.Repo.SHA(topic) != pull.HeadSHA || pull.Threads()[0].Resolved {
				t.Error("the pull request was changed")
			}
		})
	}
}

func TestWhatAMaintainerClosesDuringTheRunDoesNotComeBack(t *testing.T) {
	t.Parallel()
	document := story.Write("README", "a\n")
	t.Run("the pull request", func(t *testing.T) {
		t.Parallel()
		s := story.New(t)
		pull := botsPull(s)
		s.Run(s.Say("/resolver"), document, meanwhile(func() { pull.Close(story.Maintainer) }, story.Finish("More."))).Want(record.Stopped)
		if len(s.Repo.Pulls()) != 1 || s.Repo.SHA(issueBranch) != pull.HeadSHA {
			t.Errorf("%d pull requests", len(s.Repo.Pulls()))
		}
	})
	t.Run("the pull request, during the push", func(t *testing.T) {
		t.Parallel()
		s := story.New(t)
		pull := botsPull(s)
		s.GitHub.Before(`POST .*git-receive-pack`, func() { pull.Close(story.Maintainer) })
		run := s.Run(s.Say("/resolver"), document, story.Finish("More.")).Want(record.Stopped)
		if story.Holds(t, run.Reason, "#2 was closed"); len(s.Repo.Pulls()) != 1 {
			t.Errorf("%d pull requests", len(s.Repo.Pulls()))
		}
	})
	t.Run("the issue", func(t *testing.T) {
		t.Parallel()
		s := story.New(t)
		run := s.Run(s.Label(), document, meanwhile(func() { s.Issue.Close(story.Maintainer) }, story.Finish("More."))).Want(record.Stopped)
		if wantFile(t, s, run.Branch, "README", "a\n"); len(s.Repo.Pulls()) != 0 {
			t.Error("a pull request was opened")
		}
	})
}

func TestAfterAClosedPullRequestTheWorkStartsFromTheBase(t *testing.T) {
	t.Parallel()
	turnDown := func(_ *story.Story, pull *fakegithub.Pull) { pull.Close(story.Maintainer) }
	squash := func(s *story.Story, pull *fakegithub.Pull) {
		pull.Squash(story.Maintainer)
		s.Repo.Commit(story.Maintainer, "main", "Reword", fakegithub.Files{"add.sh": "# Adds.\n" + story.Buggy})
		s.Issue.Reopen(story.Maintainer)
	}
	amend := func(s *story.Story, pull *fakegithub.Pull) {
		s.Repo.Commit(story.Maintainer, issueBranch, "Mine", fakegithub.Files{"NOTES": "mine\n"})
		pull.Close(story.Maintainer)
	}
	remove := func(s *story.Story, _ *fakegithub.Pull) { s.Repo.DeleteBranch(story.Maintainer, issueBranch) }
	for name, test := range map[string]struct {
		end          func(*story.Story, *fakegithub.Pull)
		told, branch string
	}{
		"turned down":            {turnDown, "closed without being merged", issueBranch},
		"squashed":               {squash, "was merged", issueBranch},
		"with a person's commit": {amend, "closed without being merged", issueBranch + "-2"},
		"with its branch gone":   {remove, "closed without being merged", issueBranch},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			first := botsPull(s)
			first.Review(story.Maintainer, fakegithub.Commented, "Use expr instead.")
			first.Comment(story.Maintainer, "Not like this.")
			test.end(s, first)
			old := s.Repo.SHA(issueBranch)

			run := s.Run(s.Say("/resolver"), story.Write("README", "a\n"), story.Finish("Again.")).Want(record.Opened)
			story.Holds(t, run.Seen(), test.told, "Use expr instead.", "Not like this.")
			story.Lacks(t, run.Seen(), "holds earlier work")
			commits := s.Repo.Log("main.." + test.branch)
			if run.Branch != test.branch || len(commits) != 1 || commits[0].Parents[0] != s.Repo.SHA("main") {
				t.Errorf("%s has %+v", run.Branch, commits)
			}
			if test.branch != issueBranch && s.Repo.SHA(issueBranch) != old {
				t.Error("the person's commit was pushed over")
			}
			if next := s.Run(s.Say("/resolver"), story.Fix()...).Want(record.Updated); next.Branch != test.branch {
				t.Errorf("the follow-up went to %s", next.Branch)
			}
		})
	}
}

func TestAWorkflowChangesOnTheBaseDuringTheRun(t *testing.T) {
	t.Parallel()
	const workflow = ".github/workflows/ci.yml"
	begin := func(t *testing.T) (*story.Story, func()) {
		s := story.New(t, fakegithub.Files{workflow: "on: push\n"})
		return s, func() {
			s.Repo.Commit(story.Maintainer, "main", "Test more", fakegithub.Files{workflow: "on: [push]\n"})
		}
	}
	t.Run("finished work is proven again", func(t *testing.T) {
		t.Parallel()
		s, change := begin(t)
		run := s.Run(s.Label(), story.Write("add.sh", story.Fixed), meanwhile(change, story.Finish("Done."))).Want(record.Opened)
		commit, proof := s.Repo.Log(issueBranch)[0], report.Summarize(run.Log.Since(0)).Proof
		if commit.Parents[0] != s.Repo.SHA("main") || proof.Tree != commit.Tree || proof.Before != commit.Parents[0] {
			t.Errorf("%+v was pushed, and %+v proven", commit, proof)
		}
		story.Lacks(t, s.Repo.Pulls()[0].Diff(), workflow)
	})
	t.Run("unfinished work is saved", func(t *testing.T) {
		t.Parallel()
		s, change := begin(t)
		ctx, cancel := context.WithCancel(t.Context())
		model := llmtest.New(story.Write("add.sh", story.Fixed), meanwhile(func() { change(); cancel() }, story.Bash("true")))
		s.RunWith(ctx, s.Label(), model, asIs).Want(record.Stopped)
		wantFile(t, s, issueBranch, "add.sh", story.Fixed)
		if !strings.Contains(s.Repo.Log(issueBranch)[0].Message, "[skip ci]") {
			t.Error("the work does not count as unfinished")
		}
	})
}

func TestAPullRequestThatIsMergedDuringThePushIsNotCalledUpdated(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := personsPull(s)
	thread := remark(pull, story.Maintainer, 2, "This adds.")
	s.GitHub.Before(`POST .*git-receive-pack`, func() { pull.Squash(story.Maintainer) })
	run := s.Run(command(pull, "/resolver"), multiply, finishThreads(answer(thread, threads.Fixed, "Done."))).Want(record.Stopped)
	story.Holds(t, run.Summary(pull.Issue), "does not have the change")
	wantReplies(t, pull, 0)
}

func TestAResumedRunDoesNotOpenAgainWhatAMaintainerHasClosed(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.GitHub.Before(`/requested_reviewers`, func() { s.Repo.DeleteBranch(story.Maintainer, issueBranch) })
	run := handOverAfter(t, s, fakegithub.Fault{On: `/requested_reviewers`}, s.Label(), story.Fix()...)
	if len(s.Repo.Pulls()) != 1 {
		t.Errorf("%v, with %d pull requests", run.Outcome, len(s.Repo.Pulls()))
	}
}

func TestANewRunThatHasItsCommentIsNotPostponed(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{".openhands/hooks.json": "{"})
	run := s.RunWith(t.Context(), s.Label(), llmtest.New(), func(request *resolver.Request) {
		request.Postpone = func(error) bool { return true }
	})
	story.Holds(t, run.Want(record.Failed).Summary(s.Issue), "**Failed.**")
}
