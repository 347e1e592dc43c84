package resolver_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

func TestTheSearchForARecipeCannotReadASecretThatSetupHasLeft(t *testing.T) {
	t.Parallel()
	s := story.New(t, story.Undetectable())
	s.Set("secrets", "DB_PASS=correct-horse")
	s.Set("setup", `echo "pass=$DB_PASS" > ~/.dbrc && `+story.HiddenSetup)
	search := llmtest.New(story.Bash(`cat ~/.dbrc; echo "own=$DB_PASS."`), story.Propose("", story.HiddenCheck))
	searchAndFix(s, s.Label(), search, asIs).Want(record.Opened)
	story.Holds(t, story.Run{Model: search}.Seen(), "pass=<secret-hidden>", "own=.")
}

func TestACommentFromBeforeTheFailureDoesNotSteerARepair(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := botsPull(s)
	command(pull, "/resolver mind the skunk") // whose run was dropped
	s.GitHub.Advance(time.Hour)
	commentMeanwhile := func(request llm.Request) (llm.Response, error) {
		took := "Took [maintainer's comment](" + pull.Comment(story.Maintainer, "/resolver mind the zebra").URL
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
			if strings.Contains(bodies(pull), took) {
				break
			}
		}
		return story.Bash("true")(request)
	}
	run := s.Run(pull.FailCI(lintLog).Event, commentMeanwhile, story.Finish("It is a flake.")).Want(record.Answered)
	if taken := record.All[record.Steering](run.Log); len(taken) != 1 || !strings.Contains(taken[0].Text, "zebra") {
		t.Errorf("took %v", taken)
	}
}

func bodies(pull *fakegithub.Pull) (all string) {
	for _, comment := range pull.Comments() {
		all += comment.Body
	}
	return all
}

func TestEachCommentOfAMergedRequestIsCarriedOutOnce(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	first := s.Issue.Comment(story.Maintainer, "/resolver why is that?")
	s.RunWith(t.Context(), s.Say("/resolver and since when?"), llmtest.New(story.Finish("Always.")), func(r *resolver.Request) {
		earlier := r.Trigger
		earlier.CommentID = first.ID
		earlier.Key = strings.Replace(earlier.Key, fmt.Sprint("comment:", r.Trigger.CommentID), fmt.Sprint("comment:", first.ID), 1)
		r.Merged = []trigger.Trigger{earlier, r.Trigger}
	}).Want(record.Answered)
	s.Run(first.Event).Want(record.Ignored)
}

func TestTheBotsOwnFailedJobIsNoFailingCheck(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := personsPull(s)
	own := pull.FailCI("the model is down\n")
	down := llmtest.New(llmtest.Fail(&llm.Error{Kind: llm.Unavailable, Message: "down"}))
	inOwn := func(request *resolver.Request) { request.WorkflowRun = own.ID }
	s.RunWith(t.Context(), command(pull, "/resolver review"), down, inOwn).Want(record.Stopped)
	run := s.Run(command(pull, "/resolver is it ready?"), story.Finish("Yes.")).Want(record.Answered)
	story.Lacks(t, run.Seen(), "These checks fail", "the model is down")
}

func TestATrustedBotGetsNoReadyPullRequestWhereThereAreNoDrafts(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Repo.ForbidDrafts()
	s.Set("trusted-bots", "sentry")
	run := s.Run(s.Issue.AddLabel("sentry[bot]", "fix-me"), story.Fix()...).Want(record.Pushed)
	story.Holds(t, run.Summary(s.Issue), "open the pull request from the branch")
	if pulls := s.Repo.Pulls(); len(pulls) > 0 {
		t.Errorf("#%d was opened", pulls[0].Number)
	}
	s.Run(s.Say("/resolver"), story.Finish("It adds.")).Want(record.Opened)
}
