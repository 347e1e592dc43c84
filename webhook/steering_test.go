package webhook_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

// sayAndEdit makes a request that does not steer, however long the run under way lasts.
func (r *rig) sayAndEdit(text string) *fakegithub.Event {
	comment := r.Issue.Comment(story.Maintainer, text)
	comment.Edit(story.Maintainer, "Never mind.")
	return comment.Event
}

func TestSteeringOutlastsARestartAndOnlyTheRestOfAMergedRequestIsCarriedOut(t *testing.T) {
	t.Parallel()
	r := newRig(t).start().midRun()
	r.settle(r.Say("/resolver mind the yak"))
	r.settle(r.sayAndEdit("/resolver mind the zebra"))
	r.GitHub.Advance(2 * time.Second)
	r.Issue.Comment(story.Reporter, "mind the skunk")
	r.settle(r.Say("/resolver mind the okapi"))
	eventually(t, "both comments are taken", func() bool {
		return strings.Count(r.Issue.Comments()[0].Body, "Took [maintainer's comment]") == 2
	})
	r.stop()
	r.model.open()
	r.start().ended(2)

	var first string
	for _, request := range r.model.Requests() {
		if len(request.Messages) > 1 && !strings.Contains(fmt.Sprint(request.Messages), "maintainer adds") {
			first = fmt.Sprint(request.Messages)
		}
	}
	if strings.Count(first, "mind the yak") != 1 || strings.Count(first, "mind the okapi") != 1 {
		t.Errorf("the first run read %s", first)
	}
	story.Lacks(t, first, "zebra", "skunk")
	story.Holds(t, r.Issue.Comments()[0].Body, "**Opened #2.**", "during this run, so that comment gets no run of its own")
	second := story.Run{Model: r.model.Model}.Seen()
	story.Holds(t, second, "maintainer adds: mind the zebra")
	story.Lacks(t, second, "\n\nmind the okapi", "has just commented", "skunk")
}
