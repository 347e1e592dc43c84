package webhook_test

import (
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

func TestAReviewsEventsMakeOneRunAndAFailedWorkflowAnother(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	r.settle(r.Label())
	r.outcomes("opened")
	r.stop()
	r.options.Workers = 0
	r.start()

	pull := r.Repo.Pulls()[0]
	note := fakegithub.Note{Path: "add.sh", Line: 1, Body: "/resolver explain this"}
	for _, e := range r.GitHub.EventsOf(func() {
		pull.Review(story.Maintainer, fakegithub.RequestChanges, "", note, note)
		pull.FailCI("not ok")
	}) {
		r.settle(e)
	}
	kinds := map[trigger.Kind]int{}
	for _, run := range listRuns(t, r.url, "state=queued") {
		kinds[run.Kind] += run.Number
	}
	if len(kinds) != 2 || kinds[trigger.Fix] != pull.Number || kinds[trigger.Repair] != pull.Number {
		t.Errorf("the runs are %+v", r.runs())
	}
}
