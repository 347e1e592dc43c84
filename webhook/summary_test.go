package webhook_test

import (
	"database/sql"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// execute runs a statement on the server's database, past the store.
func (r *rig) execute(statement string) {
	r.T.Helper()
	db, err := sql.Open("sqlite", filepath.Join(r.Folder.Path(), "server.db")+"?_pragma=busy_timeout(60000)")
	check(r.T, err)
	defer db.Close()
	_, err = db.Exec(statement)
	check(r.T, err)
}

func (r *rig) wantOneEndedComment(kind record.Kind, words ...string) {
	r.T.Helper()
	story.Holds(r.T, r.lastComment(), words...)
	marker, _ := record.ReadMarker(r.lastComment())
	if comments := r.Issue.Comments(); len(comments) != 1 || marker.Outcome != kind || marker.Requester != story.Maintainer {
		r.T.Errorf("there are %d comments, and the last has the marker %+v", len(comments), marker)
	}
}

func TestARunThatIsGivenUpEndsItsCommentAndKeepsItsPatch(t *testing.T) {
	t.Parallel()
	for reason, damage := range map[string]string{
		"event 0 of this run cannot be read": `UPDATE events SET event = '{"v":1,' WHERE seq = 0`,
		"event 5 of this run cannot be read": `UPDATE events SET event = 'null' WHERE seq = 5`,
		"event 4 of this run is missing":     `DELETE FROM events WHERE seq = 4`,
		"request cannot be read":             `UPDATE runs SET request = '{'`,
		"12 outages interrupted this run":    `UPDATE runs SET outages = 12`,
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			r := newRig(t).start().midRun()
			eventually(t, "the run shows itself", func() bool { return len(r.Issue.Comments()) > 0 })
			r.stop()
			r.execute(damage)
			id := r.start().outcomes("failed")[0].ID
			r.wantOneEndedComment(record.Failed, "**Failed.**", reason, "the patch of run "+id)
			for path, want := range map[string]string{"/change.patch": "$1 + $2", "": reason[1:] /* after its capital */} {
				_, body := call(t, http.MethodGet, r.url+"/runs/"+id+path, "Authorization", "Bearer "+siteToken)
				story.Holds(t, body, want)
			}
		})
	}
}

func TestASummaryThatCouldNotBePostedIsPostedLater(t *testing.T) {
	t.Parallel()
	r := newRig(t).start().midRun()
	// A conflict is not tried again, so the run ends at once without its summary.
	refusal := r.GitHub.Inject(fakegithub.Fault{On: `PATCH .*/comments/`, Body: "Opened", Status: http.StatusConflict, Times: 2})
	r.model.open()
	r.outcomes("opened")
	eventually(t, "the summary is posted", func() bool { return strings.Contains(r.lastComment(), "**Opened #") })
	r.wantOneEndedComment(record.Opened)
	story.Holds(t, r.logs.String(), "summary put off")
	if refusal.Struck() != 2 {
		t.Errorf("%d edits were refused", refusal.Struck())
	}
}

func TestARunOutlastsADatabaseThatTakesNoEvents(t *testing.T) {
	t.Parallel()
	r := newRig(t).start().midRun()
	r.execute(`CREATE TRIGGER full BEFORE INSERT ON events BEGIN SELECT RAISE(FAIL, 'database or disk is full'); END`)
	r.model.open()
	eventually(t, "the worker waits", func() bool { return strings.Contains(r.logs.String(), "disk is full") })
	r.execute(`DROP TRIGGER full`)
	r.outcomes("opened")
	r.wantOneEndedComment(record.Opened, "**Opened #")
	r.wantCounts(1, 2)
}

func TestOutagesAreNotCountedAsDeaths(t *testing.T) {
	t.Parallel()
	r := newRig(t).start().midRun()
	r.stop()
	db := r.database()
	for range 10 {
		claim, err := db.Claim(t.Context(), time.Hour)
		check(t, err)
		check(t, db.Postpone(t.Context(), claim, -time.Second))
	}
	r.model.open()
	r.start().outcomes("opened")
}

func TestAResumedRunThatIsPostponedOnlyEverAppendsToItsLog(t *testing.T) {
	t.Parallel()
	r := newRig(t).start().midRun()
	r.stop()
	r.execute(`CREATE TRIGGER kept BEFORE DELETE ON events BEGIN SELECT RAISE(FAIL, 'an event was deleted'); END`)
	outage := r.GitHub.Inject(fakegithub.Fault{On: `POST /graphql`, Times: fakegithub.Always})
	r.model.open()
	r.start()
	eventually(t, "the run is postponed", func() bool { return strings.Contains(r.logs.String(), "run postponed") })
	outage.Remove()
	r.outcomes("opened")
	r.wantOneEndedComment(record.Opened, "**Opened #")
	r.wantCounts(1, 2)
}
