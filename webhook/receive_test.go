package webhook_test

import (
	"bufio"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/webhook"
)

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

func sign(secret, body string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

func signed(address, secret, event, contentType, body string) *http.Request {
	request, _ := http.NewRequest(http.MethodPost, address+"/webhook", strings.NewReader(body))
	request.Header = http.Header{"Content-Type": {contentType}, "X-Github-Event": {event}, "X-Hub-Signature-256": {sign(secret, body)}}
	return request
}

// receiving returns a rig whose server queues runs and starts none.
func receiving(t testing.TB, more ...fakegithub.Files) *rig {
	r := newRig(t, more...)
	r.options.Workers = 0
	return r.start()
}

func TestTheServerRefusesToStartUnsafely(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for want, spoil := range map[string]func(*webhook.Options){
		"GITHUB_WEBHOOK_SECRET": func(o *webhook.Options) { o.Secret = "" },
		"16 characters":         func(o *webhook.Options) { o.SiteToken = "admin" },
		"postgres://":           func(o *webhook.Options) { o.Database = "mysql://root:hunter2@127.0.0.1/db" },
		"sqlite:PATH":           func(o *webhook.Options) { o.Database = "postgres://root:hunter2@127.0.0.1:port/db" },
		"GITHUB_APP_ID": func(o *webhook.Options) {
			o.Pipeline.GitHub, _ = github.New(github.Options{Token: "t", Endpoints: github.Endpoints{API: r.GitHub.APIURL}})
		},
	} {
		options := r.options
		options.Pipeline = *r.Pipeline
		spoil(&options)
		_, err := webhook.New(t.Context(), options)
		if _, ok := errors.AsType[*config.SettingError](err); !ok {
			t.Fatalf("%s: %v", want, err)
		}
		story.Holds(t, err.Error(), want)
		story.Lacks(t, err.Error(), "hunter2")
	}
}

func TestBadRequestsGetAClearRefusal(t *testing.T) {
	t.Parallel()
	r := receiving(t)
	payload, secret := string(r.app.Payload(r.Label())), r.app.WebhookSecret
	padded := func(size int) string { return "{}" + strings.Repeat(" ", size-2) }
	for _, c := range []struct {
		secret, event, contentType, body string
		status                           int
		answer                           string
	}{
		{"other", "issues", jsonType, payload, 401, "GITHUB_WEBHOOK_SECRET"},
		{"other", "issues", "text/plain", "{", 401, "Signature"},
		{secret, "issues", "text/plain", payload, 415, jsonType},
		{secret, "issues", jsonType, payload[:99], 400, "JSON"},
		{secret, "issues", jsonType, "{}", 400, "no repository"},
		{secret, "push", jsonType, "[]", 400, "JSON"},
		{secret, "", jsonType, payload, 400, "X-GitHub-Event"},
		{secret, "issues", formType, "other=" + url.QueryEscape(payload), 400, "payload"},
		{secret, "ping", jsonType + "; charset=utf-8", padded(25 << 20), 200, "ignored"},
		{secret, "ping", formType, "payload=" + padded(25<<20+1), 413, "25 MB"},
	} {
		if status, answer := send(t, signed(r.url, c.secret, c.event, c.contentType, c.body)); status != c.status || !strings.Contains(answer, c.answer) {
			t.Errorf("%.30q as %q: %d %s", c.body, c.contentType, status, answer)
		}
	}
	if len(r.runs()) > 0 {
		t.Error("a run was queued")
	}
}

func TestOversizedUnsignedAndSlowRequestsAreRefusedWithoutTheirBodies(t *testing.T) {
	t.Parallel()
	r := receiving(t)
	signature := "X-Hub-Signature-256: " + sign("", "") + "\r\n"
	for headers, want := range map[string]int{
		signature + "Content-Length: 26214401": 413, "Content-Length: 9000000": 401, signature + "Content-Length: 10": 408,
	} {
		connection, err := net.Dial("tcp", strings.TrimPrefix(r.url, "http://"))
		check(t, err)
		fmt.Fprintf(connection, "POST /webhook HTTP/1.1\r\nHost: localhost\r\n%s\r\n\r\n{", headers)
		response, err := http.ReadResponse(bufio.NewReader(connection), nil)
		check(t, err)
		if connection.Close(); response.StatusCode != want {
			t.Errorf("%q: %s", headers, response.Status)
		}
		response.Body.Close()
	}
}

func TestLargeBodiesShareABoundedMemory(t *testing.T) {
	t.Parallel()
	r := receiving(t)
	ping := func() int {
		status, _ := send(t, signed(r.url, r.app.WebhookSecret, "ping", jsonType, "{}"+strings.Repeat(" ", 130<<10)))
		return status
	}
	var slow []net.Conn
	eventually(t, "a large body is put off", func() bool {
		connection, err := net.Dial("tcp", strings.TrimPrefix(r.url, "http://"))
		check(t, err)
		slow = append(slow, connection)
		fmt.Fprintf(connection, "POST /webhook HTTP/1.1\r\nHost: localhost\r\nX-Hub-Signature-256: %s\r\nContent-Length: %d\r\n\r\n%*s", sign("", ""), 16<<20, 128<<10, "")
		return ping() == http.StatusServiceUnavailable
	})
	r.deliver(r.Label(), http.StatusAccepted)
	for _, connection := range slow {
		connection.Close()
	}
	eventually(t, "it is read again", func() bool { return ping() == http.StatusOK })
}

func TestALabelDuringDowntimeIsAskedForAtTheStart(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.options.Workers = 0
	r.deliver(r.Label(), 0)
	r.deliver(r.Issue.Rename(story.Reporter, "Another title"), 0)
	r.start()
	eventually(t, "a run is queued", func() bool { return len(r.runs()) == 1 })
	if asked := strings.Count(r.logs.String(), "redelivery requested"); asked > 1 {
		t.Errorf("%d deliveries were asked for", asked)
	}
}

func FuzzASignedPayloadIsNeverTheServersFault(f *testing.F) {
	r := receiving(f)
	f.Add("issues", string(r.app.Payload(r.Label())))
	f.Add("issue_comment", string(r.app.Payload(r.Say("/resolver \x00"))))
	f.Add("push", `{"ref":"refs/heads/","repository":{"owner":{"login":"acme"}},"commits":[null]}`)
	f.Fuzz(func(t *testing.T, event, payload string) {
		if status, answer := send(t, signed(r.url, r.app.WebhookSecret, url.QueryEscape(event), jsonType, payload)); status >= 500 {
			t.Errorf("%d %s", status, answer)
		}
	})
}
