package server_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/server"
	"github.com/issueresolver/issue-resolver/agentcore/server/api"
	"github.com/issueresolver/issue-resolver/agentcore/server/client"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
)

const bearer = "Bearer " + key

func TestEveryOperationButTwoNeedsTheKey(t *testing.T) {
	t.Parallel()
	r := newRig(t, llmtest.New())
	id := r.converse(agentcore.Spec{}).ID()
	for path, item := range contracts.Paths.Map() {
		for method := range item.Operations() {
			want := api.Unauthorized
			if path == "/healthz" || path == "/openapi.json" {
				want = ""
			}
			for _, authorization := range []string{"", "Bearer ", key, "Basic " + key, bearer + "0", bearer[:len(bearer)-1]} {
				if _, got := r.request(method, strings.Replace(path, "{id}", id, 1)+"?key="+key, authorization, ""); got != want {
					t.Errorf("%s %s with %q: want %q, got %q", method, path, authorization, want, got)
				}
			}
		}
	}
}

func TestBadRequests(t *testing.T) {
	t.Parallel()
	r := newRig(t, llmtest.New(bash("true")), func(c *server.Config) { c.Limits.Body = 4096 })
	c := r.converse(agentcore.Spec{Policy: security.Always()})
	ends(t, event.Waiting, "low")(c.Ask(t.Context(), "go"))
	one := "/conversations/" + c.ID()
	for _, test := range []struct {
		method, path, body string
		code               api.Code
		says               string
	}{
		{"POST", "/conversations", `{"agent": {"limit": {}}}`, api.Invalid, `unknown field \"limit\"`},
		{"POST", "/conversations", `{"agent": {"model": {"api_key": "k"}}}`, api.Invalid, "api_key"},
		{"POST", "/conversations", `{"agent": {"tools": [{"name": "laser"}]}}`, api.Invalid, "unknown tool"},
		{"POST", "/conversations", `{"agent": {"instructions": "use made-up-token"}, "secrets": {"T": "made-up-token"}}`, api.Invalid, "is stored"},
		{"POST", "/conversations", `{"agent": {}} {}`, api.Invalid, "goes on"},
		{"POST", one + "/messages", "", api.Invalid, "EOF"},
		{"POST", one + "/messages", `{"text": "` + strings.Repeat("a", 4096) + `"}`, api.TooLarge, "4096"},
		{"POST", one + "/confirm", `{"call_id": "another", "approve": true}`, api.NotWaiting, "call_id"},
		{"GET", one + "/events?from=x", "", api.Invalid, "from must be"},
		{"GET", one + "/stream", "", api.Invalid, "WebSocket"},
		{"GET", one + "/files", "", api.Invalid, "path"},
		{"GET", one + "/files?path=.", "", api.Invalid, ""},
		{"GET", "/conversations/none", "", api.NotFound, "no such"},
		{"PUT", one + "/policy", "\ufeff{\r\n\"mode\": \"always\"}\r\n", "", "waiting_for_confirmation"},
	} {
		if body, code := r.request(test.method, test.path, bearer, test.body); code != test.code || !strings.Contains(body, test.says) {
			t.Errorf("%s %s %.60s: want %s with %q, got %s", test.method, test.path, test.body, test.code, test.says, body)
		}
	}
	listed, err := r.List(t.Context())
	must(t, err)
	same(t, 1, len(listed))
}

func TestTheDescriptionTellsGoodBodiesFromBad(t *testing.T) {
	t.Parallel()
	r := newRig(t, llmtest.New())
	conversation, _ := r.request("POST", "/conversations", bearer, `{"agent": {}}`)
	for body, valid := range map[string]bool{
		`{"agent": {"model": {"fallback": {"model": "a/b"}}}}`: true, `{"agent": {"model": {"fallback": {"model": 1}}}}`: false,
		`{"agent": {"policy": {"mode": "often"}}}`: false, `{"agent": {"limit": {}}}`: false, `{"agent": {}, "secrets": {"A": 1}}`: false,
	} {
		request := httptest.NewRequest("POST", "/conversations", strings.NewReader(body))
		request.Header.Set("Content-Type", "application/json")
		answer := &http.Response{StatusCode: http.StatusCreated, Header: request.Header}
		if err := r.Transport.(validating).validate(request, answer, []byte(conversation)); (err == nil) != valid {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func FuzzCreate(f *testing.F) {
	f.Add(`{"agent": {"model": {"fallback": {}}, "policy": {"mode": "risky"}}, "secrets": {"A": "b"}}`)
	f.Add(`{"agent": {"tools": [{"name": "bash", "options": 1}]}, "secrets": null}`)
	s := newRig(f, llmtest.New()).current.Load()
	f.Fuzz(func(t *testing.T, body string) {
		request, answer := httptest.NewRequest("POST", "/conversations", strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Authorization", bearer)
		if s.ServeHTTP(answer, request); answer.Code >= http.StatusInternalServerError {
			t.Fatal(answer.Body)
		}
	})
}

func download(t *testing.T, c *client.Conversation, path string) string {
	t.Helper()
	file, err := c.Download(t.Context(), path)
	must(t, err)
	defer file.Close()
	data, err := io.ReadAll(file)
	must(t, err)
	return string(data)
}

func TestFiles(t *testing.T) {
	t.Parallel()
	r := newRig(t, llmtest.New(bash("cat sub/* > copy"), llmtest.Say("done")), func(c *server.Config) { c.Limits.Upload = 16 })
	c := r.converse(agentcore.Spec{})
	const name, content = "sub/a b&c#é", "\x00\xff\r\n"
	must(t, c.Upload(t.Context(), name, strings.NewReader(content)))
	same(t, api.TooLarge, codeOf(c.Upload(t.Context(), name, io.LimitReader(strings.NewReader(strings.Repeat("a", 17)), 17))))
	ends(t, event.Finished, "")(c.Ask(t.Context(), "go"))
	same(t, content, download(t, c, "copy"))
	_, err := c.Download(t.Context(), "missing")
	same(t, true, errors.Is(err, fs.ErrNotExist))

	box, err := c.Workspace(t.Context())
	must(t, err)
	must(t, box.WriteFile(t.Context(), "empty", nil))
	must(t, box.Close())
	same(t, "", download(t, c, "empty"))
}

func TestARestartKeepsEverythingButSecrets(t *testing.T) {
	t.Parallel()
	const token = "made-up-token"
	r := newRig(t, llmtest.New(bash("echo kept > file; echo $TOKEN"), llmtest.Say("done"), bash("cat file; echo $TOKEN"), llmtest.Say("done")))
	c := r.converse(agentcore.Spec{Policy: security.Never()})
	must(t, c.SetSecret("TOKEN", token))
	ends(t, event.Finished, "")(c.Ask(t.Context(), "use "+token+" and "+key))
	r.restart()

	stranger, err := r.Open(t.Context(), c.ID())
	must(t, err)
	defer stranger.Close()
	same(t, c.Events(), stranger.Events())
	same(t, api.SecretsMissing, codeOf(stranger.Send("again, with "+token)))

	ends(t, event.Finished, "")(c.Ask(t.Context(), "again")) // its owner sets the secret again
	same(t, []string{secret.Placeholder, "kept\n" + secret.Placeholder}, outputs(c))
	r.restart()
	must(t, filepath.WalkDir(r.config.Dir, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), token) || strings.Contains(string(data), key) {
			t.Errorf("%s holds a secret", path)
		}
		return err
	}))
	must(t, stranger.SetSecret("TOKEN", ""))
	must(t, stranger.Send("without it"))
}

func TestDeleteEndsARunAndRemovesItsFiles(t *testing.T) {
	t.Parallel()
	r := newRig(t, llmtest.New(bash("sleep 100")))
	c := r.converse(agentcore.Spec{})
	other, err := r.Open(t.Context(), c.ID())
	must(t, err)
	replied := next[event.Reply](c)
	wait := ask(t.Context(), c, "go")
	<-replied
	must(t, other.Delete(t.Context()))
	if state, err := wait(); codeOf(err) != api.NotFound && state.Reason != agentcore.ReasonCancelled {
		t.Errorf("the run ended as %+v, %v", state, err)
	}
	for _, folder := range []string{"conversations", "scratch"} {
		left, err := os.ReadDir(filepath.Join(r.config.Dir, folder))
		must(t, err)
		same(t, "[]", fmt.Sprint(left))
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	step, begun, release := held(llmtest.Say("done"))
	defer release()
	r := newRig(t, llmtest.New(step), func(c *server.Config) { c.Limits = server.Limits{Conversations: 2, Sandboxes: 1} })
	first, second := r.converse(agentcore.Spec{}), r.converse(agentcore.Spec{})
	_, err := r.NewConversation(t.Context(), agentcore.Spec{})
	same(t, api.Full, codeOf(err))

	// A conversation keeps its sandbox while it answers a request, so its stream must be open by then.
	streaming := next[event.PolicyChange](second)
	r.request("PUT", "/conversations/"+second.ID()+"/policy", bearer, `{"mode": "always"}`)
	<-streaming
	must(t, second.Upload(t.Context(), "file", strings.NewReader("kept")))
	wait := ask(t.Context(), first, "go") // takes the sandbox that second is not using
	<-begun
	same(t, api.Full, codeOf(second.Send("go")))
	_, err = r.Workspace(t.Context())
	same(t, api.Full, codeOf(err))
	release()
	ends(t, event.Finished, "")(wait())
	must(t, first.Delete(t.Context()))
	same(t, "kept", download(t, second, "file"))
	r.converse(agentcore.Spec{})
}

func TestAnUnusedSandboxCloses(t *testing.T) {
	t.Parallel()
	r := newRig(t, llmtest.New(), func(c *server.Config) { c.Limits.Idle = 20 * time.Millisecond })
	c := r.converse(agentcore.Spec{})
	must(t, c.Upload(t.Context(), "file", strings.NewReader("kept")))
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if open, _ := os.ReadDir(filepath.Join(r.config.Dir, "scratch")); len(open) == 0 {
			break
		} else if time.Now().After(deadline) {
			t.Fatal("still open:", open)
		}
	}
	box, err := c.Workspace(t.Context())
	must(t, err)
	defer box.Close()
	data, err := workspace.ReadFile(t.Context(), box, "file", 10)
	must(t, err)
	same(t, "kept", string(data))
}

func TestASandboxThatCannotStartSaysWhyAndHoldsNoPlace(t *testing.T) {
	t.Parallel()
	r := newRig(t, llmtest.New(), func(c *server.Config) {
		c.Limits.Sandboxes = 1
		c.Sandbox = func(string) sandbox.Config { return sandbox.Config{Kind: kind, Start: "echo no database; exit 3"} }
	})
	for range 2 {
		err := r.converse(agentcore.Spec{}).Send("go")
		same(t, api.CannotStart, codeOf(err))
		same(t, true, strings.Contains(err.Error(), "no database"))
	}
}

func TestWrongSetUps(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	for want, config := range map[string]server.Config{
		"16 or more": {Dir: t.TempDir()}, "needs a folder": {Key: key}, "another agent server": r.config,
		"negative": {Key: key, Dir: t.TempDir(), Limits: server.Limits{Sandboxes: -1}},
	} {
		if _, err := server.New(config); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	redirecting := httptest.NewServer(http.RedirectHandler(r.URL+"/conversations", http.StatusTemporaryRedirect))
	defer redirecting.Close()
	nowhere := &http.Transport{Proxy: refuseToSend}
	for want, s := range map[string]client.Server{
		"unencrypted": {URL: "http://agents.invalid", Transport: nowhere}, "without a user": {URL: "https://me:pw@agents.invalid", Transport: nowhere},
		"missing or wrong": {URL: r.URL}, "Temporary Redirect": {URL: redirecting.URL, Key: key},
	} {
		if _, err := s.List(t.Context()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func refuseToSend(*http.Request) (*url.URL, error) { return nil, errors.New("nothing may be sent") }
