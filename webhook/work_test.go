package webhook_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

const issueBranch = "resolver/issue-1"

func (r *rig) wantFixOnBranch() {
	r.T.Helper()
	if got, _ := r.Repo.File(issueBranch, "add.sh"); got != story.Fixed {
		r.T.Errorf("add.sh on the branch is %q", got)
	}
}

func (r *rig) lastComment() string {
	comments := r.Issue.Comments()
	return comments[len(comments)-1].Body
}

func (r *rig) wantCounts(pulls, modelCalls int) {
	r.T.Helper()
	if gotPulls, gotCalls := len(r.Repo.Pulls()), len(r.model.Requests()); gotPulls != pulls || gotCalls != modelCalls {
		r.T.Errorf("%d pull requests and %d model calls, not %d and %d", gotPulls, gotCalls, pulls, modelCalls)
	}
}

func TestALabelThatIsDeliveredThriceBecomesOnePullRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	labeled := r.Label()
	r.deliver(labeled, http.StatusAccepted)
	r.app.SetWebhook(fakegithub.Webhook{URL: r.url + "/webhook", Form: true})
	r.deliver(labeled, http.StatusAccepted)
	run := r.outcomes("opened")[0]
	r.settle(labeled)
	r.ended(1)

	r.wantCounts(1, 2)
	r.wantFixOnBranch()
	if run.Cost != 0.5 || run.Proof != "checked" || run.Title != "add subtracts" || run.PullRequest != r.Repo.Pulls()[0].URL {
		t.Errorf("the run is listed as %+v", run)
	}
	eventually(t, "the end is logged", func() bool {
		return strings.Contains(r.logs.String(), `"msg":"run ended","run":"`+run.ID+`","delivery":"`+labeled.GUID)
	})
	_, public := call(t, http.MethodGet, r.url+"/metrics")
	story.Holds(t, public, "resolver_run_seconds_count")
	story.Lacks(t, public, "resolver_cost")
	_, metrics := r.asOperator(http.MethodGet, "/metrics")
	story.Holds(t, metrics, `resolver_run_seconds_count{outcome="opened",proof="checked"} 1`, "resolver_cost_dollars_total 0.5", `resolver_runs{state="running"} 0`)
	if left, _ := filepath.Glob(filepath.Join(r.Folder.Path(), "[rw]*", "*")); len(left) > 0 {
		t.Errorf("the run left %q", left)
	}
}

func TestRequestsDuringARunAreMergedIntoTheNextButNotAStrangers(t *testing.T) {
	t.Parallel()
	r := newRig(t).start().midRun()
	r.settle(r.sayAndEdit("/resolver mind the zebra \x00"))
	r.settle(r.sayAndEdit("/resolver mind the okapi"))
	r.GitHub.Advance(2 * time.Second) // what was said up to a request is part of the issue
	r.settle(r.Issue.Comment("stranger", "/resolver mind the skunk").Event)
	r.settle(r.Issue.Comment("stranger", "/resolver stop").Event)
	if queued := listRuns(t, r.url, "state=queued"); len(queued) != 1 || queued[0].Sender != story.Maintainer {
		t.Fatalf("queued: %+v", queued)
	}
	r.model.open()
	runs := r.ended(2)
	if runs[0].Outcome != "opened" || runs[1].StartedAt.Before(runs[0].EndedAt) {
		t.Errorf("the runs are %+v", runs)
	}
	seen := story.Run{Model: r.model.Model}.Seen()
	story.Holds(t, seen, "\n\nmind the okapi")
	story.Lacks(t, seen, "skunk")
}

func TestEachKindOfStopSavesTheWorkAndDropsWhatWaits(t *testing.T) {
	t.Parallel()
	for reason, stop := range map[string]func(*rig) *fakegithub.Event{
		"maintainer removed the label": func(r *rig) *fakegithub.Event { return r.Issue.RemoveLabel(story.Maintainer, "fix-me") },
		"maintainer asked to stop":     func(r *rig) *fakegithub.Event { return r.Say("@resolver stop") },
		"triager closed it": func(r *rig) *fakegithub.Event {
			r.Repo.Grant(fakegithub.Triage, "triager")
			return r.Issue.Close("triager")
		},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			r := newRig(t).start().midRun()
			r.settle(r.Say("/resolver and more"))
			r.settle(stop(r))
			for _, run := range r.outcomes("stopped", "stopped") {
				story.Holds(t, run.Reason, reason)
			}
			story.Holds(t, r.Issue.Comments()[0].Body, "**Stopped.**")
			r.wantFixOnBranch()
			r.wantCounts(0, 1)
		})
	}
}

func TestShuttingDownHandsARunOverWithoutPayingAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t).start().midRun()
	r.stop()
	story.Holds(t, r.lastComment(), "⏳")
	r.model.open()
	r.start().outcomes("opened")
	r.wantFixOnBranch()
	r.wantCounts(1, 2)
	if comments := r.Issue.Comments(); len(comments) != 1 {
		t.Errorf("there are %d comments", len(comments))
	}
}

func TestAStopBetweenTwoWorkersStillSavesTheWork(t *testing.T) {
	t.Parallel()
	r := newRig(t).start().midRun()
	id := r.runs()[0].ID
	r.stop()
	check(t, r.database().Cancel(t.Context(), id, "enough"))
	r.start().outcomes("stopped")
	r.wantFixOnBranch()
	story.Holds(t, r.lastComment(), "Enough")
}

func TestAResumedRunWhoseIssueWasClosedKeepsItsPatchAndEndsItsComment(t *testing.T) {
	t.Parallel()
	r := newRig(t).start().midRun()
	r.stop()
	r.Issue.Close(story.Maintainer)
	id := r.start().outcomes("ignored")[0].ID
	_, patch := call(t, http.MethodGet, r.url+"/runs/"+id+"/change.patch", "Authorization", "Bearer "+siteToken)
	story.Holds(t, patch, "+++ b/add.sh", "$1 + $2")
	onDisk, err := os.ReadFile(r.Folder.PatchPath(id))
	if check(t, err); string(onDisk) != patch {
		t.Errorf("the state folder has %q", onDisk)
	}
	story.Holds(t, r.lastComment(), "Nothing to do", "closed", "The change and the log are kept in")
}

func TestAWorkerThatLostItsClaimPublishesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.options.Workers = 1
	r.start()
	db, taken := r.database(), make(chan struct{})
	// The claim moves between the push and the pull request, where no event is logged.
	r.GitHub.Before(`POST .*git-receive-pack`, func() {
		defer close(taken)
		held := &store.Claim{Run: r.runs()[0].ID, Epoch: 1}
		if err := db.Postpone(t.Context(), held, time.Hour); err != nil {
			t.Error(err)
		}
	})
	r.settle(r.Label())
	eventually(t, "the worker gives up", func() bool { return strings.Contains(r.logs.String(), "run handed over") })
	<-taken
	r.wantCounts(0, 2)
	story.Holds(t, r.lastComment(), "⏳")
}

func TestARunThatKeepsKillingItsWorkerFails(t *testing.T) {
	t.Parallel()
	r := newRig(t).start().midRun()
	r.stop()
	db := r.database()
	for range 10 {
		if claim, err := db.Claim(t.Context(), -time.Second); claim == nil {
			t.Fatal("there is no run to claim: ", err)
		}
	}
	r.start().outcomes("failed")
	story.Holds(t, r.lastComment(), "10 workers died", "has the change so far")
}

func TestARunThatGitHubFailsBeforeItBeginsIsPostponed(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	r.GitHub.Inject(fakegithub.Fault{On: `POST /graphql`, Status: http.StatusNotImplemented, Times: fakegithub.Always})
	r.settle(r.Label())
	eventually(t, "the run is postponed", func() bool { return strings.Contains(r.logs.String(), "run postponed") })
	db, id := r.database(), r.runs()[0].ID
	if events, err := db.Events(t.Context(), id); err != nil || report.Summarize(events).Outcome != nil {
		t.Errorf("the log has %v, %v", events, err)
	}
	if run := r.runs()[0]; run.State == store.Ended {
		t.Errorf("the run is %+v", run)
	}
}

func TestAChangeThatCannotBePushedStaysOnDiskUntilItIsOld(t *testing.T) {
	t.Parallel()
	r := newRig(t).start().midRun()
	r.Repo.Protect("resolver/*")
	r.model.open()
	id := r.outcomes("failed")[0].ID
	r.stop()
	folder, others := filepath.Dir(r.Folder.LogPath(id)), filepath.Dir(r.Folder.LogPath("20200101-000000-abcdef"))
	for _, path := range []string{r.Folder.LogPath(id), r.Folder.PatchPath(id)} {
		content, err := os.ReadFile(path)
		check(t, err)
		story.Holds(t, string(content), "$1 + $2")
	}

	check(t, os.Mkdir(others, 0o700))
	for _, path := range []string{folder, others} {
		check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-24*time.Hour)))
	}
	r.options.KeepLogs, r.options.CacheBytes = time.Millisecond, 1
	r.start()
	eventually(t, "the run and the mirror are forgotten", func() bool {
		_, err := os.Stat(folder)
		mirrors, _ := filepath.Glob(filepath.Join(r.Folder.Path(), "cache", "mirrors", "*.mirror"))
		return err != nil && len(mirrors) == 0 && len(r.runs()) == 0
	})
	_, err := os.Stat(others)
	check(t, err)
}
