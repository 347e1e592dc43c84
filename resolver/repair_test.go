package resolver_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

const lintLog = "##[group]Run make lint\nmake lint\n##[endgroup]\nadd.sh:1: error: no comment\n##[error]Process completed with exit code 1.\n"

func TestCIIsRepairedTwiceAtMostEvenIfARunIsKilled(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := botsPull(s)
	s.Issue.Edit(story.Reporter, "Edited after the approval.")
	pull.Comment(story.Reporter, "Said after the approval.")
	s.GitHub.Advance(time.Minute)

	failed := pull.FailCI(lintLog).Event
	first := s.Run(failed, story.Write("add.sh", "# Adds.\n"+story.Fixed), story.Finish("It has a comment.")).Want(record.Updated)
	story.Holds(t, first.Seen(), `"CI" failed`, "add.sh:1: error: no comment", "prints 0", "It adds now.")
	story.Lacks(t, first.Seen(), "after the approval")
	wantFile(t, s, issueBranch, "add.sh", "# Adds.\n"+story.Fixed)
	story.Holds(t, s.Run(failed).Want(record.Ignored).Reason, "current head")

	ctx, kill := context.WithCancelCause(t.Context())
	die := meanwhile(func() { kill(interrupt.ErrHandedOver) }, busy)
	if killed := s.RunWith(ctx, pull.FailCI(lintLog).Event, llmtest.New(die), asIs); !errors.Is(killed.Err, interrupt.ErrHandedOver) {
		t.Fatal(killed.Outcome, killed.Err)
	}
	story.Holds(t, s.Run(pull.FailCI(lintLog).Event).Want(record.Ignored).Reason, "two repairs")
}

func TestARepairThatCannotBeCountedDoesNotStart(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := botsPull(s)
	s.GitHub.Inject(fakegithub.Fault{On: `POST .*/comments$`, Status: 403, Times: fakegithub.Always})
	if run := s.Run(pull.FailCI(lintLog).Event, story.Fix()...).Want(record.Failed); len(run.Model.Requests()) > 0 {
		t.Error("the model was called")
	}
}

func TestAFailureThatIsNotThePullRequestsGetsAnExplanationAndNoCommit(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := botsPull(s)
	outage := s.Run(pull.FailCI("##[error]The registry answered 503.\n").Event, story.Finish("The registry was down.")).Want(record.Answered)
	story.Holds(t, outage.Summary(pull.Issue), "The registry was down.", "[`CI`](")

	s.Repo.CompleteRun(fakegithub.RunSpec{Jobs: []fakegithub.Job{{Name: "test", Conclusion: "failure"}}})
	story.Holds(t, s.Run(pull.FailCI(lintLog).Event).Want(record.Answered).Summary(pull.Issue), "fail on `main` too: `test`")

	// That took no model, so it does not count as a repair.
	both := s.Repo.CompleteRun(fakegithub.RunSpec{Head: issueBranch, Jobs: []fakegithub.Job{
		{Name: "test", Conclusion: "failure", Log: "as on the base\n"}, {Name: "lint", Conclusion: "failure", Log: lintLog},
	}})
	last := s.Run(both.Event, story.Finish("The linter is wrong.")).Want(record.Answered)
	story.Lacks(t, last.Seen(), "as on the base")
	if story.Holds(t, last.Summary(pull.Issue), "the last automatic repair"); s.Repo.SHA(issueBranch) != pull.HeadSHA {
		t.Error("something was pushed")
	}
}

func TestARepairNeedsTheBotsOwnPullRequestAndItsRequestersAccess(t *testing.T) {
	t.Parallel()
	for reason, arrange := range map[string]func(*story.Story) *fakegithub.Pull{
		"maintainer has no write access": func(s *story.Story) *fakegithub.Pull {
			defer s.Repo.Grant(fakegithub.Read, story.Maintainer)
			s.Repo.Grant(fakegithub.Write, "second")
			return botsPull(s)
		},
		"no record of who asked": func(s *story.Story) *fakegithub.Pull {
			pull, status := botsPull(s), s.Issue.Comments()[0]
			status.Edit(story.Reporter, "Edited.\n"+status.Body)
			return pull
		},
		"not the bot's own": func(s *story.Story) *fakegithub.Pull {
			s.Set("pr-type", "branch")
			s.Run(s.Label(), story.Fix()...).Want(record.Pushed)
			return s.Repo.OpenPull(fakegithub.PullSpec{Author: story.Maintainer, Head: issueBranch, Title: "Mine"})
		},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			pull := arrange(s)
			failed := s.Repo.CompleteRun(fakegithub.RunSpec{Head: issueBranch, Actor: "second", Jobs: []fakegithub.Job{{Name: "test", Conclusion: "failure"}}})
			if story.Holds(t, s.Run(failed.Event).Want(record.Ignored).Reason, reason); len(pull.Comments()) > 0 {
				t.Error("the bot commented")
			}
		})
	}
}
