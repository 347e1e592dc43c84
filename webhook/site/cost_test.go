package site_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
	"github.com/issueresolver/issue-resolver/webhook/site"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

func TestTheListOfRunsShowsAGuessedCostAsAGuess(t *testing.T) {
	runs, err := store.Open(t.Context(), "sqlite:"+filepath.Join(t.TempDir(), "server.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer runs.Close()
	asked := trigger.Trigger{Kind: trigger.Fix, Owner: "acme", Repository: "calc", Number: 1, InstallationID: 1}
	if _, err := runs.Enqueue(t.Context(), store.Request{Trigger: asked, Delivery: "1"}); err != nil {
		t.Fatal(err)
	}
	claim, err := runs.Claim(t.Context(), time.Hour)
	if err != nil || claim == nil {
		t.Fatal(claim, err)
	}
	pages := site.New(site.Options{Store: runs, Token: "site-token", Logger: slog.Default()})
	for seq, want := range []string{">$0.25<", ">$0.50 (a guess)<", ">$0.75 (a guess)<"} {
		reply := event.Reply{Cost: 0.25, CostGuessed: seq == 1}
		if _, err := runs.Append(t.Context(), claim, event.Event{Seq: seq, Payload: reply}); err != nil {
			t.Fatal(err)
		}
		request, page := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer site-token")
		pages.ServeHTTP(page, request)
		if !strings.Contains(page.Body.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, page.Body)
		}
	}
}
