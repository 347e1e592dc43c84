package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

type silence struct{}

func (silence) RoundTrip(req *http.Request) (*http.Response, error) {
	<-req.Context().Done()
	return nil, req.Context().Err()
}

func TestPassing(t *testing.T) {
	key := newWorld(t).NewApp("fixer").PrivateKey
	always := func(status int, body string) http.RoundTripper {
		return &script{answers: []answer{{status, http.Header{}, body}}}
	}
	for _, c := range []struct {
		name    string
		network http.RoundTripper
		limit   time.Duration
		want    bool
	}{
		{"outage", always(503, ""), time.Hour, true},
		{"broken connection", always(0, ""), time.Hour, true},
		{"a request that times out", silence{}, time.Hour, true},
		{"rate limit", always(429, ""), time.Second, true},
		{"too quick", always(422, `{"errors":[{"code":"abuse"}]}`), time.Hour, true},
		{"the caller's deadline", silence{}, time.Second, false},
		{"invalid", always(422, `{"errors":["abuse"]}`), time.Hour, false},
		{"forbidden", always(403, ""), time.Hour, false},
		{"bad credentials", always(401, ""), time.Hour, false},
		{"not found", always(404, ""), time.Hour, false},
		{"not GitHub", always(200, "<html>"), time.Hour, false},
	} {
		for _, options := range []Options{{Token: "token"}, {AppID: "1", PrivateKey: key}} {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), c.limit)
				defer cancel()
				host := &Host{endpoints: Endpoints{API: "http://github.invalid"}, network: c.network, token: options.Token}
				if options.AppID != "" {
					host.app = must(newApp(host, options.AppID, options.PrivateKey))
				}
				_, err := host.Client(Access{Owner: "acme", Name: "app", Installation: 1}).Repository(ctx)
				if err == nil || Passing(err) != c.want {
					t.Errorf("%s, as App %q: Passing(%v) is %v", c.name, options.AppID, err, Passing(err))
				}
			})
		}
	}
	equal(t, []bool{Passing(nil), Passing(errors.New("other")), Passing(context.Canceled)}, []bool{false, false, false})
}

func (w *world) appClient() *Client {
	app := w.NewApp("fixer")
	app.Install("acme")
	return w.appHost(app).Client(Access{Owner: "acme", Name: "app"})
}

func TestANewTokenIsTriedUntilGitHubKnowsIt(t *testing.T) {
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			w := newWorld(t)
			client := w.appClient()
			w.DelayTokens(time.Minute, status)
			w.Inject(fakegithub.Fault{On: "GET /repos/acme/app$", Nth: 3, Do: func(fakegithub.Request) { w.Advance(time.Minute) }})
			must(client.Repository(t.Context()))
			equal(t, len(w.Tokens()), 2) // one is the world's own
		})
	}
}

func TestGitDoesNotFindTheRepositoryWithANewToken(t *testing.T) {
	w := newWorld(t)
	w.DelayTokens(time.Minute, http.StatusUnauthorized)
	address := strings.Replace(w.repo.CloneURL, "://", "://x-access-token:"+must(w.appClient().Token(t.Context()))+"@", 1)
	if out, _ := exec.Command("git", "ls-remote", address).CombinedOutput(); !strings.Contains(string(out), "not found") {
		t.Errorf("git said %s", out)
	}
	w.Advance(time.Minute)
	check(exec.Command("git", "ls-remote", address).Run())
}

func TestAForgottenTokenIsReplaced(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	client := w.appClient()
	first := must(client.Token(ctx))
	equal(t, must(client.Token(ctx)), first)
	client.ForgetToken()
	equal(t, must(client.Token(ctx)) == first, false)
}

func (w *world) threads(count int) (*fakegithub.Pull, []Thread) {
	pull := w.pull()
	var notes []fakegithub.Note
	for range count {
		notes = append(notes, fakegithub.Note{Path: "a.txt", Line: 2, Body: "Why?"})
	}
	pull.Review("bob", fakegithub.Commented, "Hm", notes...)
	return pull, must(w.client.Discussion(w.t.Context(), pull.Number)).Threads
}

func TestRepliesArePaced(t *testing.T) {
	w := newWorld(t)
	w.LimitReplies(replyBurst+2, replyInterval)
	pull, threads := w.threads(replyBurst + 3)
	for _, thread := range threads {
		must(w.client.Reply(t.Context(), pull.Number, thread, marker, "Because."))
	}
	for _, thread := range pull.Threads() {
		equal(t, len(thread.Comments), 2)
	}
}

func TestAWriteThatCameTooQuicklyCanBeRepeated(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.LimitReplies(1, time.Minute)
	pull, threads := w.threads(2)
	must(w.client.Reply(ctx, pull.Number, threads[0], marker, "Because."))
	_, err := w.client.Reply(ctx, pull.Number, threads[1], marker, "Because.")
	equal(t, Passing(err), true)
	w.Advance(time.Minute)
	must(w.client.Reply(ctx, pull.Number, threads[1], marker, "Because."))

	// The same answer to a review is no reason to give up its anchors.
	w.Inject(fakegithub.Fault{On: "POST .*/reviews$", Status: 422, Errors: []map[string]string{{"code": "abuse"}}})
	review := NewReview{Marker: marker, Body: "Fine", Comments: []InlineComment{{Path: "a.txt", Line: 2, Body: "Nit"}}}
	_, err = w.client.PostReview(ctx, pull.Number, review)
	equal(t, Passing(err), true)
	equal(t, must(w.client.PostReview(ctx, pull.Number, review)).InBody, false)
}

func TestATokenThatCannotPushFindsNoWritersAndAdmitsNoSender(t *testing.T) {
	w := newWorld(t)
	w.repo.Grant(fakegithub.Read, "rita")
	client := w.with(w.UserToken("rita"))
	equal(t, must(client.Writers(t.Context(), []string{"alice"})), map[string]bool{"alice": false})
	if can, err := client.CanWrite(t.Context(), "alice"); can || err == nil {
		t.Errorf("got %v, %v", can, err)
	}
}
