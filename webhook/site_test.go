package webhook_test

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

func (r *rig) asOperator(method, path string, headers ...string) (int, string) {
	r.T.Helper()
	return call(r.T, method, r.url+path, append(headers, "Authorization", "Bearer "+siteToken)...)
}

// signIn returns the cookie, if there is one, and where the browser is sent.
func (r *rig) signIn(token, next string) (cookie, location string) {
	request, err := http.NewRequest(http.MethodPost, r.url+"/login", strings.NewReader(url.Values{"token": {token}, "next": {next}}.Encode()))
	check(r.T, err)
	request.Close = true
	request.Header.Set("Content-Type", formType)
	response, err := http.DefaultTransport.RoundTrip(request)
	check(r.T, err)
	defer response.Body.Close()
	cookie, _, _ = strings.Cut(response.Header.Get("Set-Cookie"), ";")
	return cookie, response.Header.Get("Location")
}

func TestWithoutATokenOnlyHealthAndMetricsAreOpen(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.options.SiteToken = ""
	r.start()
	for path, want := range map[string]int{"/": 404, "/api/runs": 404, "/healthz": 200, "/readyz": 200, "/metrics": 200, "/webhook": 405} {
		if status, _ := call(t, http.MethodGet, r.url+path, "Authorization", "Bearer "); status != want {
			t.Errorf("%s: %d", path, status)
		}
	}
}

func TestTheSiteNeedsTheTokenAndRefusesOtherSitesPosts(t *testing.T) {
	t.Parallel()
	r := receiving(t)
	r.settle(r.Label())
	page := "/runs/" + r.runs()[0].ID
	cookie, location := r.signIn(siteToken, page)
	if location != page || strings.Contains(cookie, siteToken) {
		t.Errorf("signing in gave %q and led to %q", cookie, location)
	}
	for next, want := range map[string]string{
		"//localhost/": "/", `/\localhost`: "/", "/login": "/", "/?repository=acme/calc&state=": "", "/overview?days=7": "",
	} {
		if _, location := r.signIn(siteToken, next); location != cmp.Or(want, next) {
			t.Errorf("%s led to %s", next, location)
		}
	}
	if wrong, _ := r.signIn("wrong", "/"); wrong != "" {
		t.Error("a wrong token gave a cookie")
	}
	for _, route := range []string{
		"GET /", "GET /overview", "GET /?token=" + siteToken, "GET " + page, "GET " + page + "/events.jsonl", "GET " + page + "/change.patch",
		"POST " + page + "/cancel", "GET /api/runs", "GET /api" + page, "POST /api" + page + "/cancel",
	} {
		method, path, _ := strings.Cut(route, " ")
		for _, headers := range [][]string{nil, {"Authorization", "Bearer wrong"}, {"Cookie", strings.Replace(cookie, "=", "=9", 1)}} {
			if status, body := call(t, method, r.url+path, headers...); status != http.StatusUnauthorized || strings.Contains(body, "acme") {
				t.Errorf("%s with %q: %d", route, headers, status)
			}
		}
	}
	for _, from := range [][2]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://localhost:1"}} {
		if status, _ := call(t, http.MethodPost, r.url+page+"/cancel", "Cookie", cookie, from[0], from[1]); status != http.StatusForbidden {
			t.Errorf("a cancel with %q: %d", from, status)
		}
	}
	_, body := call(t, http.MethodGet, r.url+page, "Cookie", cookie)
	story.Holds(t, body, "acme/calc#1", "Queued")

	for _, want := range []int{http.StatusAccepted, http.StatusConflict} {
		if status, _ := r.asOperator(http.MethodPost, "/api"+page+"/cancel"); status != want {
			t.Errorf("a cancel gave %d, not %d", status, want)
		}
	}
	_, body = r.asOperator(http.MethodGet, page)
	story.Holds(t, body, "stopped", "operator cancelled it")
	story.Lacks(t, r.logs.String(), siteToken)

	for path, want := range map[string]int{"/login": 303, "/runs/none": 404, "/none": 404, "/overview?days=-1": 400, "/overview": 200} {
		if status, body := call(t, http.MethodGet, r.url+path, "Cookie", cookie); status != want || !strings.Contains(body, `href="/"`) {
			t.Errorf("%s: %d, or no way to the list", path, status)
		}
	}
	other, _ := r.signIn(siteToken, "/")
	call(t, http.MethodPost, r.url+"/logout", "Cookie", cookie)
	wantStatus := func(cookie string, want int) {
		t.Helper()
		if status, _ := call(t, http.MethodGet, r.url+page, "Cookie", cookie); status != want {
			t.Errorf("the session gave %d, not %d", status, want)
		}
	}
	wantStatus(cookie, http.StatusUnauthorized)
	wantStatus(other, http.StatusOK)
	r.stop()
	r.options.SiteToken += "-changed"
	r.start()
	wantStatus(other, http.StatusUnauthorized)
}

func TestARunsPageIsThatOfItsDownloadedLog(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.options.PublicURL = "https://resolver.example/"
	r.Issue.Rename(story.Reporter, "<script>alert(1)</script>")
	r.GitHub.Advance(2 * time.Second)
	r.start().settle(r.Label())
	page := "/runs/" + r.outcomes("opened")[0].ID
	story.Holds(t, r.lastComment(), "https://resolver.example"+page)

	_, log := r.asOperator(http.MethodGet, page+"/events.jsonl")
	path := filepath.Join(t.TempDir(), "events.jsonl")
	check(t, os.WriteFile(path, []byte(log), 0o600))
	events, err := event.ReadFile(path)
	check(t, err)
	var written strings.Builder
	check(t, report.Summarize(events).WriteHTML(&written))
	_, run, _ := strings.Cut(written.String(), "<main")
	if _, served := r.asOperator(http.MethodGet, page); run == "" || !strings.HasSuffix(served, run) {
		t.Errorf("served:\n%s\nwritten:\n%s", served, &written)
	}
	for path, want := range map[string]string{
		page: "&lt;script&gt;alert", page + "/change.patch": "+" + story.Fixed, "/api" + page: `"diff":"diff --git`,
		"/?outcome=opened&proof=checked&repository=ACME/calc": "&lt;script&gt;alert", "/?outcome=failed": "No runs", "/?repository=%00%ff'": "No runs",
	} {
		_, body := r.asOperator(http.MethodGet, path)
		story.Holds(t, body, want)
		story.Lacks(t, body, "<script>alert")
	}
}
