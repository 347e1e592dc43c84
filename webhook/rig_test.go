package webhook_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/webhook"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

const siteToken = "site-token-0123456789"

// rig is a story in which the bot is an App with a server in this process.
type rig struct {
	*story.Story
	app     *fakegithub.App
	options webhook.Options
	model   *gatedModel
	logs    logBuffer
	url     string
	stop    func()
}

func newRig(t testing.TB, more ...fakegithub.Files) *rig {
	r := &rig{Story: story.New(t, more...), model: newGatedModel()}
	r.app = r.GitHub.NewApp("resolver")
	r.app.Install("acme")
	r.Connect(github.Options{AppID: fmt.Sprint(r.app.ID), PrivateKey: r.app.PrivateKey})
	r.options = webhook.Options{
		Secret: r.app.WebhookSecret, Workers: 2, Accounts: []string{"ACME"}, Limits: webhook.DefaultLimits(),
		SiteToken: siteToken, Logger: slog.New(slog.NewJSONHandler(&r.logs, nil)),
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(r.logs.String())
		}
	})
	return r
}

func (r *rig) start() *rig {
	r.T.Helper()
	r.options.Pipeline = *r.Pipeline
	r.options.Pipeline.Model = r.model
	server, err := webhook.New(r.T.Context(), r.options)
	check(r.T, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(r.T, err)
	r.url = "http://" + listener.Addr().String()
	r.app.SetWebhook(fakegithub.Webhook{URL: r.url + "/webhook"})
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(ctx, listener) }()
	r.stop = sync.OnceFunc(func() {
		if cancel(); <-ended != nil {
			r.T.Error("the server did not stop cleanly")
		}
	})
	r.T.Cleanup(r.stop)
	return r
}

// database is a second connection to the server's SQLite file.
func (r *rig) database() *store.Store {
	db, err := store.Open(r.T.Context(), "sqlite:"+filepath.Join(r.Folder.Path(), "server.db"))
	check(r.T, err)
	r.T.Cleanup(func() { db.Close() })
	return db
}

func (r *rig) deliver(e *fakegithub.Event, want int) {
	r.T.Helper()
	if got := r.app.Deliver(e); got.StatusCode != want {
		r.T.Fatalf("%v was answered with %q, not %d", e, got.Status, want)
	}
}

// settle delivers an event, and waits until the server has obeyed or dropped it.
func (r *rig) settle(e *fakegithub.Event) {
	r.T.Helper()
	handled := func() (count int) {
		for _, message := range []string{"run queued", "stop requested", "request ignored"} {
			count += strings.Count(r.logs.String(), fmt.Sprintf(`"msg":%q,"delivery":%q`, message, e.GUID))
		}
		return count
	}
	before := handled()
	r.deliver(e, http.StatusAccepted)
	eventually(r.T, "the delivery is handled", func() bool { return handled() > before })
}

func (r *rig) runs() []store.Run { return listRuns(r.T, r.url, "") }

// ended waits until there are so many runs and all have ended. They come oldest first.
func (r *rig) ended(count int) []store.Run {
	r.T.Helper()
	var runs []store.Run
	eventually(r.T, fmt.Sprint(count, " runs have ended"), func() bool {
		runs = r.runs()
		return len(runs) >= count && !slices.ContainsFunc(runs, func(run store.Run) bool { return run.State != store.Ended })
	})
	if len(runs) != count {
		r.T.Fatalf("there are %d runs, not %d: %+v", len(runs), count, runs)
	}
	slices.SortFunc(runs, func(a, b store.Run) int { return a.QueuedAt.Compare(b.QueuedAt) })
	return runs
}

func (r *rig) outcomes(want ...string) []store.Run {
	r.T.Helper()
	runs := r.ended(len(want))
	for i, run := range runs {
		if run.Outcome != want[i] {
			r.T.Fatalf("run %d is %s, not %s: %s", i, run.Outcome, want[i], run.Reason)
		}
	}
	return runs
}

func listRuns(t testing.TB, url, query string) (runs []store.Run) {
	t.Helper()
	for next := "?" + query; next != ""; {
		var page struct {
			Runs []store.Run
			Next string
		}
		status, body := call(t, http.MethodGet, url+"/api/runs"+next, "Authorization", "Bearer "+siteToken)
		if err := json.Unmarshal([]byte(body), &page); err != nil {
			t.Fatalf("%d %s", status, body)
		}
		runs, next = append(runs, page.Runs...), page.Next
	}
	return runs
}

// call takes headers as names and values in turn.
func call(t testing.TB, method, url string, headers ...string) (int, string) {
	t.Helper()
	request, err := http.NewRequest(method, url, nil)
	check(t, err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	return send(t, request)
}

func send(t testing.TB, request *http.Request) (int, string) {
	t.Helper()
	request.Close = true
	response, err := http.DefaultTransport.RoundTrip(request)
	check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(t, err)
	return response.StatusCode, string(body)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened that " + what)
		}
	}
}

type logBuffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(line)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}
