//go:build integration

package browser_test

import (
	"context"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/browser"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tooltest"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/workspacetest"
)

const shop = `<!doctype html><meta charset=utf-8><title>Shop</title><h1>Welcome</h1><p hidden>unseen</p>
<form action=/order><input name=item value=old><select name=size><option>small<option>large</select></form>
<button onclick="if (confirm('Sure?')) this.textContent = 'Done'; console.error('oops', 7); missing()">Try</button>
<a href=/order?item=link target=_blank>Order</a>
<button onclick="navigator.sendBeacon('/hanging'); setTimeout(() => { for (;;); }, 100)">Hang</button>
<a href=/nothing>Nothing</a> <a href=#end>End</a>`

func TestAVisitToADevServer(t *testing.T) {
	hung, hang := context.WithCancel(t.Context())
	defer hang()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, shop)
		case "/order":
			time.Sleep(time.Second) // longer than the page that is being left must stay quiet
			fmt.Fprintf(w, "<p>Ordered %s %s", html.EscapeString(r.FormValue("size")), html.EscapeString(r.FormValue("item")))
		case "/nothing":
			w.WriteHeader(http.StatusNoContent)
		case "/hanging":
			hang()
		default:
			http.NotFound(w, r)
		}
	}))
	defer site.Close()
	// Whatever Chromium would fetch by itself ends at this proxy.
	nowhere := httptest.NewServer(http.NotFoundHandler())
	defer nowhere.Close()
	temporary, err := os.MkdirTemp("", "b") // short, since a socket's path has a limit
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(temporary)
	w := workspacetest.Local(t, workspace.WithEnv([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TMPDIR=" + temporary, "all_proxy=" + nowhere.URL}))
	if path, err := browser.Find(t.Context(), w); path == "" {
		t.Fatalf("Chromium is not installed: %v", err)
	}
	b := newBrowser(t, tool.Env{Workspace: w, Secrets: secret.NewRegistry()}, browser.Options{})
	home := args{"action": "navigate", "url": site.URL}

	tooltest.Succeeds(t, b, home, "Shop <"+site.URL+"/>\nWelcome\n[1 text: item = old] [2 select: size = *small, large]\n[3 button: Try] [4 link: Order]")
	tooltest.Succeeds(t, b, args{"action": "click", "element": 3},
		"[3 button: Done] [4 link: Order] [5 button: Hang] [6 link: Nothing] [7 link: End]\n[dialog, accepted: Sure?]\n[console: \"oops\" 7]\n[uncaught: ReferenceError: missing is not defined")
	tooltest.Succeeds(t, b, args{"action": "click", "element": 6}, "[3 button: Done]")
	tooltest.Succeeds(t, b, args{"action": "click", "element": 7}, "/#end>")
	tooltest.Fails(t, b, args{"action": "click", "element": 9}, "element 9 is not on the page")
	tooltest.Fails(t, b, args{"action": "type", "element": 3, "text": "x"}, "takes no text")
	if images := tooltest.Succeeds(t, b, args{"action": "screenshot"}, "screenshot").Images; len(images) != 1 || images[0].MediaType != "image/png" {
		t.Errorf("got %d images", len(images))
	}
	tooltest.Succeeds(t, b, args{"action": "type", "element": 2, "text": "large"}, "small, *large")
	tooltest.Succeeds(t, b, args{"action": "type", "element": 1, "text": "thé\"]);\n"}, "Ordered large thé\"]);")
	tooltest.Succeeds(t, b, home, "Welcome")
	tooltest.Succeeds(t, b, args{"action": "click", "element": 4}, "Ordered link")
	tooltest.Succeeds(t, b, args{"action": "navigate", "url": site.URL + "/missing"}, "status of 404")

	tooltest.Succeeds(t, b, home, "Welcome")
	if _, err := tooltest.Bind(t, b, args{"action": "click", "element": 5}).Execute(hung); err == nil {
		t.Error("a cancelled call gave no error")
	}
	tooltest.Succeeds(t, b, home, "Welcome")

	b.(io.Closer).Close()
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("the browser left %v", left)
	}
}
