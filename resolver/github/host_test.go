package github

import (
	"errors"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

func TestAnyEndpointImpliesTheOthers(t *testing.T) {
	public := Endpoints{"https://api.github.com", "https://api.github.com/graphql", "https://github.com"}
	equal(t, must(Endpoints{}.Complete()), public)
	for _, want := range []Endpoints{
		public,
		{"https://git.example.com:8443/api/v3", "https://git.example.com:8443/api/graphql", "https://git.example.com:8443"},
		{"https://api.acme.ghe.com", "https://api.acme.ghe.com/graphql", "https://acme.ghe.com"},
	} {
		for _, given := range []Endpoints{{API: want.API + "/"}, {GraphQL: want.GraphQL + "\n"}, {Server: strings.ToUpper(want.Server)}} {
			equal(t, must(given.Complete()), want)
		}
	}
}

func TestBadOptionsNameTheSettingAndNotItsValue(t *testing.T) {
	for _, c := range []struct {
		options Options
		setting string
	}{
		{Options{}, "GITHUB_TOKEN"},
		{Options{Token: "Bearer hush"}, "GITHUB_TOKEN"},
		{Options{Token: "t", Endpoints: Endpoints{API: "git.example.com"}}, "GITHUB_API_URL"},
		{Options{Token: "t", Endpoints: Endpoints{Server: "https://me:hush@git.example.com"}}, "GITHUB_SERVER_URL"},
		{Options{AppID: "my-app", PrivateKey: "hush"}, "GITHUB_APP_ID"},
		{Options{AppID: "1"}, "GITHUB_APP_PRIVATE_KEY"},
		{Options{AppID: "1", PrivateKey: "hush"}, "GITHUB_APP_PRIVATE_KEY"},
		{Options{AppID: "1", PrivateKey: "-----BEGIN hush"}, "GITHUB_APP_PRIVATE_KEY"},
	} {
		if _, err := New(c.options); err == nil || !strings.Contains(err.Error(), c.setting) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%+v gave %v", c.options, err)
		}
	}
}

func (w *world) appHost(app *fakegithub.App) *Host {
	return w.host(Options{AppID: strconv.FormatInt(app.ID, 10), PrivateKey: app.PrivateKey})
}

func TestPrivateKeyAsPeopleGiveIt(t *testing.T) {
	w := newWorld(t)
	app := w.NewApp("fixer")
	file := filepath.Join(t.TempDir(), "key.pem")
	check(os.WriteFile(file, []byte("\uFEFF"+strings.ReplaceAll(app.PrivateKey, "\n", "\r\n")), 0o600))
	wide := filepath.Join(t.TempDir(), "powershell.pem")
	check(os.WriteFile(wide, []byte("\xff\xfe"+strings.Join(strings.Split(app.PrivateKey, ""), "\x00")+"\x00"), 0o600))
	for _, key := range []string{
		app.PrivateKey, strconv.Quote(app.PrivateKey), file + "\n", wide,
		strings.ReplaceAll(app.PrivateKey, "\n", " "), strings.ReplaceAll(app.PrivateKey, "\n", "\n  "),
	} {
		info := must(w.host(Options{AppID: strconv.FormatInt(app.ID, 10), PrivateKey: key}).App().Info(t.Context()))
		equal(t, []string{info.Slug, info.Permissions["contents"]}, []string{"fixer", "write"})
	}
}

func TestInstallationTokensAreNarrowRenewedAndRevoked(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.AddRepo(fakegithub.RepoSpec{Name: "acme/other", Private: true})
	app := w.NewApp("fixer")
	var masked []string
	client := w.appHost(app).Client(Access{Owner: "acme", Name: "app", OnToken: func(token string) { masked = append(masked, token) }})
	if _, err := client.Repository(ctx); err == nil || !strings.Contains(err.Error(), "install the App") {
		t.Errorf("before the App is installed: %v", err)
	}
	app.Install("acme")
	first := must(client.Token(ctx))
	if _, err := w.host(Options{Token: first}).Client(Access{Owner: "acme", Name: "other"}).Repository(ctx); !errors.Is(err, ErrNotFound) {
		t.Errorf("the token reaches another repository: %v", err)
	}

	w.Revoke(first)
	w.SetTokenLifetime(renewalMargin / 2)
	equal(t, must(client.Repository(ctx)).DefaultBranch, "trunk")
	last := must(client.Token(ctx))
	if len(masked) != 3 || masked[0] != first || masked[2] != last {
		t.Errorf("want a first token, one after the refusal and one before the expiry; masked %d", len(masked))
	}

	check(client.Revoke(ctx))
	if _, err := w.with(last).Repository(ctx); statusOf(err) != http.StatusUnauthorized {
		t.Errorf("after Revoke: %v", err)
	}
}

func TestClientsThatShareATokenMakeOneAndRevokeNone(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.AddRepo(fakegithub.RepoSpec{Name: "acme/other"})
	app := w.NewApp("fixer")
	app.Install("acme")
	host := w.appHost(app)
	token := func(name, share string) string {
		var masked string
		client := host.Client(Access{Owner: "acme", Name: name, Share: share, OnToken: func(token string) { masked = token }})
		must(client.Repository(ctx))
		check(client.Revoke(ctx))
		return masked
	}
	first := token("app", "a")
	equal(t, token("app", "a"), first)
	for _, other := range []string{token("app", "b"), token("other", "a"), token("app", ""), ""} {
		if other == first {
			t.Error("a token was shared too widely, or not masked")
		}
	}
	w.Revoke(first)
	if token("app", "a") == first {
		t.Error("a revoked token was kept")
	}
}

func TestIdentity(t *testing.T) {
	w := newWorld(t)
	app := w.NewApp("fixer")
	installation := app.Install("acme")
	for _, c := range []struct {
		client *Client
		login  string
	}{
		{w.client, "github-actions[bot]"},
		{w.with(w.UserToken("alice")), "alice"},
		{w.with(installation.Token()), "fixer[bot]"},
		{w.appHost(app).Client(Access{Owner: "acme", Name: "app"}), "fixer[bot]"},
	} {
		equal(t, must(c.client.Identity(t.Context())), Identity{Login: c.login, Name: c.login, Email: w.User(c.login).Email})
	}
	equal(t, w.client.GitURL(), w.repo.CloneURL)
}

func TestFiles(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	equal(t, string(must(w.client.File(ctx, "dir/b.txt"))), "b\n")
	if _, err := w.client.File(ctx, "dir"); err == nil || errors.Is(err, ErrNotFound) {
		t.Errorf("a folder gave %v", err)
	}
	app := w.NewApp("fixer")
	app.Install("acme")
	client := w.appHost(app).Client(Access{Owner: "acme", Name: "app"})
	if _, err := client.Organization(ctx); !errors.Is(err, ErrNotFound) {
		t.Errorf("without a .github repository: %v", err)
	}
	w.AddRepo(fakegithub.RepoSpec{Name: "acme/.github", Private: true, Files: fakegithub.Files{"resolver.yml": "label: x\n"}})
	equal(t, string(must(must(client.Organization(ctx)).File(ctx, "resolver.yml"))), "label: x\n")
}

func TestWriters(t *testing.T) {
	w := newWorld(t)
	w.repo.Grant(fakegithub.Triage, "tom")
	w.repo.Grant(fakegithub.Maintain, "mia")
	want := map[string]bool{"alice": true, "mia": true, "tom": false, "nobody": false, "ghost": false, "ci[bot]": false}
	equal(t, must(w.client.Writers(t.Context(), []string{"alice", "alice", "mia", "tom", "nobody", "ghost", "ci[bot]"})), want)
}

func TestFailedDeliveriesAreFoundAndRedelivered(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	app := w.NewApp("fixer")
	app.Install("acme")
	issue := w.repo.OpenIssue("alice", "Bug", "")
	app.Deliver(issue.Event)
	w.Advance(20 * time.Second)
	since := w.Now()
	retried := issue.AddLabel("alice", "fix-me")
	app.Deliver(retried)
	for range 120 {
		app.Deliver(issue.Comment("alice", "Hello").Event)
	}
	app.Deliver(retried)

	client := w.appHost(app).App()
	failed := must(client.FailedDeliveries(ctx, since))
	if len(failed) != 121 || failed[120].GUID != retried.GUID || failed[120].Attempts != 2 {
		t.Fatalf("got %d, ending in %+v", len(failed), failed[len(failed)-1])
	}
	check(client.Redeliver(ctx, failed[0].ID))
}

func TestManifestCodeWorksOnce(t *testing.T) {
	w := newWorld(t)
	browser := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := browser.PostForm(w.URL+"/settings/apps/new", url.Values{"manifest": {`{"name":"Fixer","url":"` + w.URL + `","redirect_url":"` + w.URL + `"}`}})
	check(err)
	resp.Body.Close()
	code := must(resp.Location()).Query().Get("code")
	got, app := must(ConvertManifest(t.Context(), Endpoints{Server: w.URL}, code)), w.Apps()[0]
	equal(t, []any{got.ID, got.Slug, got.PrivateKey}, []any{app.ID, app.Slug, app.PrivateKey})
	if _, err := ConvertManifest(t.Context(), Endpoints{Server: w.URL}, code); err == nil || !strings.Contains(err.Error(), "start again") {
		t.Errorf("the second time: %v", err)
	}
}
