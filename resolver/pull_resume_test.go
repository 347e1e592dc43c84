package resolver_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/threads"
)

// handOverAfter runs an event on a worker that loses its claim once GitHub has
// had a request that matches, and then on a second worker.
func handOverAfter(t *testing.T, s *story.Story, after fakegithub.Fault, e *fakegithub.Event, steps ...llmtest.Step) story.Run {
	t.Helper()
	store, model := &mortalStore{left: 1000}, llmtest.New(steps...)
	attempt := func(ctx context.Context) story.Run {
		return s.RunWith(ctx, e, model, func(request *resolver.Request) {
			request.ID, request.Log, request.Checkpoint = "run", event.NewLog(store, store.events), store
			request.MayWrite = func(context.Context) error { return context.Cause(ctx) }
		})
	}
	ctx, die := context.WithCancelCause(t.Context())
	defer die(nil)
	after.Do = func(fakegithub.Request) { die(interrupt.ErrHandedOver) }
	s.GitHub.Inject(after)
	if first := attempt(ctx); !errors.Is(first.Err, interrupt.ErrHandedOver) {
		t.Fatal(first.Outcome, first.Err)
	}
	return attempt(t.Context())
}

func TestAResumedRunMakesOneSignedMergeAndOneReplyForEachThread(t *testing.T) {
	t.Parallel()
	for i, after := range []fakegithub.Fault{
		{On: `POST .*/git/commits$`}, {On: `POST .*git-receive-pack`}, {On: `/replies$`}, {Body: "resolveReviewThread"}, {On: `/replies$`, Nth: 2},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			s.Repo.RequireSignatures()
			pull := conflictingPull(s)
			one, two := remark(pull, story.Maintainer, 2, "This adds."), remark(pull, story.Maintainer, 3, "Why?")
			handOverAfter(t, s, after, command(pull, "/resolver"), multiply, finishThreads(answer(one, threads.Fixed, ""), answer(two, threads.Declined, "So."))).Want(record.Updated)
			if story.Holds(t, wantReplies(t, pull, 1, 1)[0], wantMerge(t, s, pull).SHA); !pull.Threads()[0].Resolved {
				t.Error("the thread is not resolved")
			}
		})
	}
}

func TestAResumedReviewIsPostedOnce(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := personsPull(s)
	run := handOverAfter(t, s, fakegithub.Fault{On: `POST .*/reviews$`}, command(pull, "/resolver review"), finishReview("One bug.", itAdds)).Want(record.Reviewed)
	if story.Holds(t, run.Summary(pull.Issue), "1 high"); len(botsReviews(pull)) != 1 {
		t.Errorf("%+v", botsReviews(pull))
	}
}

func TestAResumedRepairEndsThoughItsOwnPushMovedTheHead(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := botsPull(s)
	run := handOverAfter(t, s, fakegithub.Fault{On: `POST .*git-receive-pack`}, pull.FailCI(lintLog).Event, story.Write("README", "Adds.\n"), story.Finish("Mended.")).Want(record.Updated)
	if marker, _ := record.ReadMarker(run.Summary(pull.Issue)); !marker.Counted || len(s.Repo.Log("main.."+issueBranch)) != 2 {
		t.Errorf("%+v", marker)
	}
}
