package fakegithub_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"github.com/google/go-github/v66/github"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

func TestInstallationTokensAreNarrowedAndExpire(t *testing.T) {
	w := newWorld(t)
	w.gh.AddRepo(fakegithub.RepoSpec{Name: "acme/secret", Private: true})
	app := w.gh.NewApp("fixer")
	asApp := w.as(app.JWT())
	asApp.get(widgets + "/installation").is(404)
	installation := app.Install("acme")
	asApp.get("/app").is(200).has("slug", "fixer")
	asApp.get("/app/installations").is(200).has("0.account.login", "acme")
	asApp.get(widgets).is(401)
	w.get("/app").is(401)

	tokens := asApp.get(widgets + "/installation").is(200).at("access_tokens_url")
	asApp.post(tokens, obj{"repositories": []string{"absent"}}).is(422, "not accessible to the parent installation")
	asApp.post(tokens, obj{"permissions": obj{"workflows": "write"}}).is(422, "not granted")
	narrow := w.as(asApp.post(tokens, obj{"repositories": []string{"widgets"}, "permissions": obj{"contents": "read"}}).is(201).at("token"))
	narrow.get("/installation/repositories").is(200).has("total_count", 1)
	narrow.get(widgets + "/contents/a.txt").is(200)
	narrow.get(widgets + "/issues").is(403)
	narrow.get("/repos/acme/secret").is(404)
	w.gh.Advance(time.Hour)
	narrow.get(widgets).is(401, "Bad credentials")

	whole := w.as(installation.Token())
	whole.get("/repos/acme/secret").is(200)
	whole.do("DELETE", "/installation/token", nil).is(204)
	whole.get(widgets).is(401)
}

func TestAJWTMustBeShortLivedAndTheApps(t *testing.T) {
	w := newWorld(t)
	app := w.gh.NewApp("fixer")
	key := ok(jwt.ParseRSAPrivateKeyFromPEM([]byte(app.PrivateKey)))
	with := func(issuer any, issued, expires time.Duration) answer {
		claims := jwt.MapClaims{"iss": issuer, "iat": time.Now().Add(issued).Unix(), "exp": time.Now().Add(expires).Unix()}
		return w.as(ok(jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key))).get("/app")
	}
	with(app.ID, -time.Minute, 5*time.Minute).is(200)
	with(app.ID, -time.Minute, 15*time.Minute).is(401, "too far in the future")
	with(app.ID, -time.Hour, -time.Minute).is(401, "Expiration time")
	with(app.ID, 5*time.Minute, 9*time.Minute).is(401, "Issued at")
	with("7", -time.Minute, time.Minute).is(404, "Integration not found")
	w.as(app.JWT() + "x").get("/app").is(401)
}

// receiver checks deliveries with go-github, and reports each as "GUID installation".
func receiver(t *testing.T, secret string) (address string, received chan string) {
	received = make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := github.ValidatePayload(r, []byte(secret))
		event, _ := github.ParseWebHook(github.WebHookType(r), body)
		if issues, isIssues := event.(*github.IssuesEvent); isIssues && err == nil {
			received <- fmt.Sprint(github.DeliveryID(r), " ", issues.GetInstallation().GetID())
		} else {
			received <- fmt.Sprint("bad delivery: ", err)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, received
}

func TestDeliveriesAreSignedListedAndRepeated(t *testing.T) {
	w := newWorld(t)
	app := w.gh.NewApp("fixer")
	installation, asApp := app.Install("acme", w.repo), w.as(app.JWT())
	issue := w.repo.OpenIssue("bob", "Bug & more", "100%")
	want := fmt.Sprint(issue.Event.GUID, " ", installation.ID)
	missed := app.Deliver(issue.Event)
	equal(t, missed.StatusCode, 0)

	address, received := receiver(t, app.WebhookSecret)
	for _, form := range []bool{false, true} {
		app.SetWebhook(fakegithub.Webhook{URL: address, Form: form})
		equal(t, app.Deliver(issue.Event).Status, "OK")
		equal(t, <-received, want)
	}
	asApp.get("/app/hook/deliveries?status=failure").is(200, "[]")
	newest := asApp.get("/app/hook/deliveries?per_page=2").is(200).has("#", 2, "0.status_code", 200)
	next, _, _ := strings.Cut(newest.header.Get("Link")[1:], ">")
	equal(t, asApp.get(next).is(200).has("#", 1, "0.id", missed.ID).header.Get("Link"), "")

	attempt := fmt.Sprint("/app/hook/deliveries/", missed.ID)
	asApp.get(attempt).is(200).has("request.payload.issue.number", 1)
	asApp.post(attempt+"/attempts", nil).is(202)
	equal(t, <-received, want)
	w.gh.Advance(73 * time.Hour)
	asApp.post(attempt+"/attempts", nil).is(404)

	app.SetWebhook(fakegithub.Webhook{URL: address, Automatic: true})
	closed := issue.Close("bob")
	equal(t, <-received, fmt.Sprint(closed.GUID, " ", installation.ID))
}

func TestAManifestBecomesAnAppOnce(t *testing.T) {
	w := newWorld(t)
	register := func(manifest string) answer {
		r := ok(http.NewRequest("POST", w.gh.URL+"/organizations/acme/settings/apps/new?state=s3", strings.NewReader(url.Values{"manifest": {manifest}}.Encode())))
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		return w.send(r)
	}
	register(`{"name": "My Fixer"}`).is(422)
	back := ok(url.Parse(register(fmt.Sprintf(`{"name": "My Fixer", "url": %q, "redirect_url": %[1]q, "default_permissions": {"issues": "write"}}`, w.gh.URL)).
		is(302).header.Get("Location"))).Query()
	equal(t, back.Get("state"), "s3")

	conversion := "/app-manifests/" + back.Get("code") + "/conversions"
	app := w.gh.Apps()[0]
	w.as("").post(conversion, nil).is(201).has("slug", "my-fixer", "owner.login", "acme", "pem", app.PrivateKey, "permissions", "map[issues:write]")
	w.as("").post(conversion, nil).is(404)
}
