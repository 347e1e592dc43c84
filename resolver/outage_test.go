package resolver_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

func TestPublishingOutlastsWhatPasses(t *testing.T) {
	t.Parallel()
	inject := func(fault fakegithub.Fault) func(*story.Story) {
		return func(s *story.Story) { s.GitHub.Inject(fault) }
	}
	// Each lasts longer than the tries of a single transfer or request.
	for name, begin := range map[string]func(*story.Story){
		"an outage at the push":    inject(fakegithub.Fault{On: "git-receive-pack", Status: 503, Times: 5}),
		"a rate limit on the push": inject(fakegithub.Fault{On: "git-receive-pack", Status: 429, Times: 5}),
		"an outage of the API":     inject(fakegithub.Fault{On: "graphql", Status: 503, Times: 6}),
		"an outage at the summary": inject(fakegithub.Fault{On: "PATCH .*/comments/", Status: 503, Times: 6}),
		"a slow look at workflows": func(s *story.Story) { s.Repo.TimeOutWorkflowChecks(5) },
		"a pull request too soon":  inject(fakegithub.Fault{On: "POST .*/pulls$", Status: 422, Message: "No commits between main and it", Times: 2}),
		"a token that has expired": func(s *story.Story) {
			s.GitHub.Before("git-receive-pack", func() {
				for _, token := range s.GitHub.Tokens() {
					s.GitHub.Revoke(token)
				}
				s.GitHub.DelayTokens(time.Second, http.StatusUnauthorized)
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			s.Pipeline.Patience = time.Minute
			connectApp(s)
			run := s.Run(s.Label(), story.Write("add.sh", story.Fixed), meanwhile(func() { begin(s) }, story.Finish("Done."))).Want(record.Opened)
			story.Holds(t, run.Summary(s.Issue), "**Opened #2.**")
		})
	}
}

func TestANewTokenIsGivenTimeToBecomeKnown(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Pipeline.Patience = time.Minute
	connectApp(s)
	s.GitHub.Inject(fakegithub.Fault{On: "info/refs", Status: http.StatusNotFound, Times: 2})
	s.Run(s.Label(), story.Fix()...).Want(record.Opened)
}

// fullDisk takes events until the proof has ended.
type fullDisk struct{ full bool }

func (d *fullDisk) Append(e event.Event) error {
	if d.full {
		return errors.New("no space left on device")
	}
	d.full = proofEnds(e)
	return nil
}

func TestAFullDiskNeitherLosesTheWorkNorLeavesTheCommentUnfinished(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	run := s.RunWith(t.Context(), s.Label(), llmtest.New(story.Fix()...), func(request *resolver.Request) {
		request.Log = event.NewLog(&fullDisk{}, nil)
	})
	story.Holds(t, run.Summary(s.Issue), "**Opened #2.**")
}

func TestTheNextRunEndsTheCommentOfAKilledOne(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	killed := s.Repo.CompleteRun(fakegithub.RunSpec{}).ID
	for id, workflowRun := range map[string]int64{"killed": killed, "local": 0, "alive": s.Repo.StartRun(func() {})} {
		s.Issue.Comment(fakegithub.ActionsBot, "⏳ Working\n\n"+record.Marker{ID: id, WorkflowRun: workflowRun, Note: "kept"}.Encode())
	}
	s.Run(s.Label(), story.Finish("Nothing.")).Want(record.Answered)
	for _, comment := range s.Issue.Comments()[:3] {
		marker, _ := record.ReadMarker(comment.Body)
		if ended := strings.Contains(comment.Body, "**Interrupted.**"); ended != (marker.ID != "alive") || marker.Note != "kept" {
			t.Errorf("%s: %s", marker.ID, comment.Body)
		}
	}
}

func TestATokenIsRevokedWhenTheTargetIsWrong(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	connectApp(s)
	before := len(s.GitHub.Tokens())
	_, err := s.Pipeline.ForTarget(t.Context(), trigger.Review, trigger.Target{Owner: "acme", Repository: "calc", Number: 1})
	if err == nil || len(s.GitHub.Tokens()) != before {
		t.Errorf("%v, and %d tokens are left", err, len(s.GitHub.Tokens())-before)
	}
}

func TestCancelledWorkIsSignedInTwoRequests(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Repo.RequireSignatures()
	ctx, cancel := context.WithCancel(t.Context())
	model := llmtest.New(story.Bash("for n in $(seq 60); do echo $n > file$n; done"), meanwhile(cancel, story.Bash("true")))
	s.RunWith(ctx, s.Label(), model, asIs).Want(record.Stopped)
	if calls := requestsTo(s, "/git/"); calls != 2 || !s.Repo.Log(issueBranch)[0].Verified {
		t.Errorf("%d requests", calls)
	}
}

func requestsTo(s *story.Story, part string) (count int) {
	for _, request := range s.GitHub.Requests() {
		if strings.Contains(request.Path, part) {
			count++
		}
	}
	return count
}
