package webhook_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/internal/story"
)

// learned waits until the server has read all rules that were in doubt.
func (r *rig) learned() {
	r.T.Helper()
	db := r.database()
	eventually(r.T, "the rules are read", func() bool {
		stale, err := db.StaleRules(r.T.Context(), time.Hour, 1)
		return err == nil && len(stale) == 0
	})
}

func TestFromItsInstallationOnARepositorysOtherEventsCostNothing(t *testing.T) {
	t.Parallel()
	r := receiving(t, settings("label: robot\ncommand: /bot"))
	const added = `{"action":"added","installation":{"account":{"login":"%s"}},"repositories_added":[{"name":"gone"},{"name":"calc"}]}`
	for account, want := range map[string]int{"acme": http.StatusAccepted, "stranger": http.StatusOK} {
		if status, answer := send(t, signed(r.url, r.app.WebhookSecret, "installation_repositories", jsonType, fmt.Sprintf(added, account))); status != want {
			t.Fatal(account, status, answer)
		}
	}
	r.learned()
	r.stop()
	r.start()
	calls := func() (count int) {
		for _, request := range r.GitHub.Requests() {
			// The start's own calls may come late.
			if !strings.HasPrefix(request.Path, "/app/hook/") {
				count++
			}
		}
		return count
	}
	before, stored := calls(), strings.Count(r.logs.String(), "delivery stored")
	for _, e := range r.GitHub.EventsOf(func() {
		r.Label()
		r.Say("/resolver please")
		r.Issue.Comment("other[bot]", "/bot")
		r.Issue.Rename(story.Reporter, "Another title")
		r.Repo.OpenIssue(story.Reporter, "Second", "", "bug").Close(story.Maintainer)
		r.Repo.Commit(story.Maintainer, "topic", "Rename", settings("label: other"))
	}) {
		r.deliver(e, http.StatusOK)
	}
	if calls() != before || strings.Count(r.logs.String(), "delivery stored") != stored {
		t.Errorf("GitHub was asked: %v", r.GitHub.Requests())
	}

	for _, e := range r.GitHub.EventsOf(func() { r.Repo.Commit(story.Maintainer, "main", "Rename", settings("label: droid")) }) {
		r.deliver(e, http.StatusAccepted)
	}
	r.learned()
	r.deliver(r.Issue.AddLabel(story.Maintainer, "robot"), http.StatusOK)
	r.settle(r.Issue.AddLabel(story.Maintainer, "droid"))
	if len(r.runs()) != 1 {
		t.Error("the new label queued no run")
	}
}

func TestOnlyAPushThatMayTouchTheSettingsIsNoted(t *testing.T) {
	t.Parallel()
	r := receiving(t)
	const other = `{"modified":["add.sh"]}`
	for rest, want := range map[string]int{
		`"commits":[` + other + `]`:                                      200,
		`"commits":[` + other + `],"forced":true`:                        202,
		`"commits":[` + other + `,{"removed":[".github/resolver.yml"]}]`: 202,
		`"commits":[` + strings.Repeat(other+",", 19) + other + `]`:      202,
	} {
		body := `{"ref":"refs/heads/main","repository":{"name":"calc","owner":{"login":"acme"},"default_branch":"main"},` + rest + `}`
		if status, _ := send(t, signed(r.url, r.app.WebhookSecret, "push", jsonType, body)); status != want {
			t.Errorf("%s: %d", rest, status)
		}
	}
}
