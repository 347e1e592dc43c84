package resolver_test

import (
	"context"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// steered runs a script, and takes a comment as soon as the log has an event that is picked.
// That is what the watch does, without its wait.
func steered(
	ctx context.Context, s *story.Story, asked *fakegithub.Event, picked func(event.Event) bool, steps ...llmtest.Step,
) (run story.Run, comment *fakegithub.Comment) {
	run = s.RunWith(ctx, asked, llmtest.New(steps...), func(request *resolver.Request) {
		request.Log.Subscribe(func(e event.Event) {
			if comment == nil && picked(e) {
				comment = s.Issue.Comment(story.Maintainer, "/resolver add a README")
				taken := record.Steering{Comment: comment.ID, Author: comment.Author, URL: comment.URL, Text: comment.Body}
				_ = record.Append(request.Log, taken)
			}
		})
	})
	return run, comment
}

func isReply(e event.Event) bool {
	_, is := e.Payload.(event.Reply)
	return is
}

func TestACommentDuringTheProofSendsTheModelBackToWork(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	proving := func(e event.Event) bool {
		stage, _ := record.Read[record.Stage](e)
		return stage == record.Proving
	}
	steps := append(story.Fix(), story.Write("README", "a\n"), story.Finish("It adds, and says so."))
	run, comment := steered(t.Context(), s, s.Label(), proving, steps...)
	run.Want(record.Opened)
	wantFiles(t, s, issueBranch, fixedFile, fakegithub.Files{"README": "a\n"})
	s.Run(comment.Event).Want(record.Ignored)
}

func TestACommentThatACancelledRunHasReadWaitsForTheNextRequest(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cancelled := func(llm.Request) (llm.Response, error) {
		cancel()
		return llm.Response{}, ctx.Err()
	}
	run, comment := steered(ctx, s, s.Label(), isReply, story.Write("add.sh", story.Fixed), story.Bash("ls"), cancelled)
	story.Holds(t, run.Want(record.Stopped).Summary(s.Issue), "may not have carried it out")
	s.Run(comment.Event).Want(record.Ignored)
	story.Holds(t, s.Run(s.Say("/resolver"), story.Finish("Done.")).Want(record.Opened).Seen(), "add a README")
}

func TestACommentThatNeverReachedTheModelIsCarriedOutByTheNextRun(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	down := llmtest.Fail(&llm.Error{Kind: llm.Unavailable, Message: "down"})
	run, comment := steered(t.Context(), s, s.Label(), isReply, story.Write("add.sh", story.Fixed), down)
	story.Holds(t, run.Want(record.Stopped).Summary(s.Issue), "left to the next run")
	story.Holds(t, s.Run(comment.Event, story.Finish("Done.")).Want(record.Opened).Seen(), "adds: add a README")
}

func TestACommentDuringAPlanChangesThePlanAndStartsNoFix(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	plan := llmtest.Call("finish", map[string]string{"summary": "Use a plus."})
	run, comment := steered(t.Context(), s, s.Say("/resolver plan"), isReply, story.Bash("ls"), plan)
	story.Holds(t, run.Want(record.Planned).Seen(), "add a README")
	s.Run(comment.Event).Want(record.Ignored)
}

func TestAttemptsThatWouldSharePortsBecomeOne(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	if err := s.Pipeline.Settings.Set("attempts", "6"); err == nil {
		t.Error("six attempts were accepted")
	}
	s.Set("attempts", "3")
	s.Set("forward-ports", "9")
	story.Holds(t, s.Run(s.Label(), story.Fix()...).Want(record.Opened).Summary(s.Issue), "one attempt instead of 3")
}
