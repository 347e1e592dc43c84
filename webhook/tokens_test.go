package webhook_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

func (r *rig) requestsOf(act func()) []fakegithub.Request {
	before := len(r.GitHub.Requests())
	act()
	// The search for failed deliveries keeps its own time.
	return slices.DeleteFunc(r.GitHub.Requests()[before:], func(request fakegithub.Request) bool { return strings.HasPrefix(request.Path, "/app/hook/") })
}

func makesToken(request fakegithub.Request) bool {
	return strings.HasSuffix(request.Path, "/access_tokens") && request.Status == http.StatusCreated
}

func TestAWarmServerMakesNoTokenAndFetchesNothingButReadsTheDefaultsAnew(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	defaults := r.GitHub.NewRepo("acme/.github", settings("pr-type: branch"))
	r.start().settle(r.Label())
	r.outcomes("pushed")

	defaults.Commit(story.Maintainer, "main", "Open them", settings("pr-type: ready"))
	second := r.Repo.OpenIssue(story.Reporter, "It still subtracts", "")
	requests := r.requestsOf(func() {
		r.settle(second.AddLabel(story.Maintainer, "fix-me"))
		r.outcomes("pushed", "opened")
	})
	asksGit := 0 // once for the branches, once for the tags, and again for any fetch
	for _, request := range requests {
		if strings.HasSuffix(request.Path, "upload-pack") {
			asksGit++
		}
	}
	if len(requests) > 23 || slices.ContainsFunc(requests, makesToken) || asksGit > 2 {
		t.Errorf("%d requests: %v", len(requests), requests)
	}
}

func TestATokenIsReplacedWithItsPermissionsOrItsRepository(t *testing.T) {
	t.Parallel()
	r := receiving(t)
	post := func(event, payload string) {
		if status, answer := send(t, signed(r.url, r.app.WebhookSecret, event, jsonType, payload)); status != http.StatusAccepted {
			t.Fatal(status, answer)
		}
	}
	asked := 0
	wantNewToken := func(want bool, repositoryID string) {
		t.Helper()
		payload := r.app.Payload(r.Issue.Comment("stranger", "/resolver").Event)
		payload = bytes.Replace(payload, fmt.Appendf(nil, `"id":%d,`, r.Repo.ID), []byte(`"id":`+repositoryID+`,`), 1)
		requests := r.requestsOf(func() {
			post("issue_comment", string(payload))
			asked++
			eventually(t, "the stranger is refused", func() bool { return strings.Count(r.logs.String(), "no write access") == asked })
		})
		if slices.ContainsFunc(requests, makesToken) != want {
			t.Errorf("request %d: %v", asked, requests)
		}
	}
	wantNewToken(true, "1")
	wantNewToken(false, "1")
	wantNewToken(true, "2")
	post("installation", `{"action":"new_permissions_accepted","installation":{"account":{"login":"acme"}}}`)
	r.learned()
	wantNewToken(true, "2")
}
