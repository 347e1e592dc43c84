//go:build integration

package browser_test

import (
	"bytes"
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/browser"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tooltest"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/workspacetest"
)

const widgets = `<!doctype html><meta charset=utf-8><title>Widgets</title>
<style>@media (max-width: 500px) { .wide { display: none } }</style>
<form><input name=user><input name=password type=password></form>
<a>Menu</a> <span style="cursor: pointer"><b>Card</b></span> <p class=wide>Plain <i>words</i></p>
<svg width=20 height=20><circle cx=10 cy=10 r=9 /></svg><img src=http://images.test/a.png><p id=seen>
<script>
onclick = (e) => (seen.textContent = "clicked " + e.target.localName);
onkeydown = (e) => (seen.textContent += " " + (e.ctrlKey ? "^" : "") + e.key);
</script>`

func TestAPageIsCheckedAndOnlyItsOwnRequestsReachTheProxy(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, widgets) }))
	defer site.Close()
	var mu sync.Mutex
	var hosts []string
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		hosts = append(hosts, r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer proxy.Close()
	w := workspacetest.Local(t, workspace.WithEnv([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "http_proxy=" + proxy.URL, "https_proxy=" + proxy.URL,
	}))
	secrets := secret.NewRegistry()
	secrets.Set("KEY", "correct-horse-9")
	b := newBrowser(t, tool.Env{Workspace: w, Secrets: secrets}, browser.Options{})

	tooltest.Succeeds(t, b, args{"action": "navigate", "url": site.URL}, "[3 link: Menu] [4 span: Card]\nPlain words")
	tooltest.Succeeds(t, b, args{"action": "click", "element": 3}, "clicked a")
	tooltest.Succeeds(t, b, args{"action": "click", "element": 4}, "clicked b")
	tooltest.Succeeds(t, b, args{"action": "click", "text": "words"}, "clicked i")
	tooltest.Succeeds(t, b, args{"action": "click", "selector": "svg circle"}, "clicked circle")
	tooltest.Fails(t, b, args{"action": "click", "selector": "#absent"}, "nothing visible matches")
	tooltest.Fails(t, b, args{"action": "click", "selector": "p["}, "not a valid selector")

	tooltest.Succeeds(t, b, args{"action": "press", "element": 1, "text": "a + Space b ArrowLeft Backspace"}, "user = a+b]")
	tooltest.Succeeds(t, b, args{"action": "press", "text": "Tab x Control+k Escape"}, "Backspace Tab x ^k Escape")
	tooltest.Succeeds(t, b, args{"action": "press", "text": "Shift+Tab c"}, "[1 text: user = c] [2 password: password = •]")

	tooltest.Succeeds(t, b, args{"action": "resize", "width": 375, "height": 667}, "[4 span: Card]\nclicked")
	tooltest.Succeeds(t, b, args{"action": "navigate", "url": site.URL}, "Menu")
	shot := tooltest.Succeeds(t, b, args{"action": "screenshot"}, "screenshot").Images[0]
	if size, err := png.DecodeConfig(bytes.NewReader(shot.Data)); size.Width != 375 || size.Height != 667 {
		t.Errorf("the screenshot has %d×%d pixels: %v", size.Width, size.Height, err)
	}
	tooltest.Succeeds(t, b, args{"action": "type", "element": 1, "text": "correct-horse-9"}, secret.Placeholder)
	tooltest.Fails(t, b, args{"action": "screenshot"}, "the page shows a secret")

	mu.Lock()
	defer mu.Unlock()
	if asked := slices.Compact(slices.Sorted(slices.Values(hosts))); !slices.Equal(asked, []string{"images.test"}) {
		t.Errorf("the proxy was asked for %v", asked)
	}
}
