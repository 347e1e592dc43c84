//go:build integration

package webhook_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/webhook/internal/pgtest"
)

// tab is Chromium, which fails the test on a script error or a breach of the pages' policy.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func newTab(t *testing.T) tab {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox, chromedp.WindowSize(1100, 700),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true), chromedp.IgnoreCertErrors)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Source == "security") {
				t.Error(message)
			}
		}
	}()
	t.Cleanup(func() { cancel(); <-read })
	return tab{t, ctx}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	check(b.t, chromedp.Do(b.ctx, steps...))
}

func (b tab) holds(expression string) bool {
	holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
	return err == nil && holds
}

// until waits for an expression to hold, also across a navigation.
func (b tab) until(expression string) {
	b.t.Helper()
	eventually(b.t, expression, func() bool { return b.holds(expression) })
}

func (b tab) shows(text string) {
	b.t.Helper()
	b.until("document.body.innerText.includes(`" + text + "`)")
}

// press moves the focus with Tab to the first element that has a text, and presses Enter there.
func (b tab) press(text string) {
	b.t.Helper()
	b.focus(text)
	b.do(chromedp.KeyEvent("\r"))
}

func (b tab) focus(text string) {
	b.t.Helper()
	b.shows(text)
	for range 60 {
		if b.do(chromedp.KeyEvent("\t")); b.holds("document.activeElement != document.body && document.activeElement.innerText.includes(`" + text + "`)") {
			return
		}
	}
	b.t.Fatalf("Tab never reaches %q", text)
}

func (b tab) signIn(token string) {
	b.t.Helper()
	b.until(`document.activeElement.name == "token"`)
	b.do(chromedp.KeyEvent(token + "\r"))
}

// fits sees that nothing reaches past the side of a phone, and takes pictures, which `go test -artifacts` keeps.
func (b tab) fits(name string) {
	b.t.Helper()
	for _, width := range []int64{1100, 390} {
		b.do(chromedp.EmulateViewport(width, 800))
		image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		check(b.t, err)
		check(b.t, os.WriteFile(filepath.Join(b.t.ArtifactDir(), fmt.Sprint(name, "-", width, ".png")), image, 0o600))
		if !b.holds(`document.documentElement.scrollWidth <= innerWidth`) {
			b.t.Errorf("%s is wider than %d pixels", name, width)
		}
	}
}

// behindTLS starts a proxy that ends TLS, and leads to wherever the server listened when follow was last called.
func (r *rig) behindTLS() (address string, follow func()) {
	var target atomic.Pointer[url.URL]
	proxy := httptest.NewTLSServer(&httputil.ReverseProxy{
		Rewrite:  func(request *httputil.ProxyRequest) { request.SetURL(target.Load()); request.SetXForwarded() },
		ErrorLog: log.New(io.Discard, "", 0),
	})
	r.T.Cleanup(proxy.Close)
	return proxy.URL, func() {
		server, err := url.Parse(r.url)
		check(r.T, err)
		target.Store(server)
	}
}

func TestAnOperatorUsesTheSiteByKeyboardOnAPhoneBehindAProxy(t *testing.T) {
	t.Parallel()
	const title = `add subtracts <img src=x onerror="alert(1)"> in_a_name_that_is_much_too_long_for_the_width_of_a_phone`
	r := newRig(t)
	r.options.Workers, r.options.Database = 1, pgtest.Start(t).URL
	r.Issue.Rename(story.Reporter, title)
	r.GitHub.Advance(2 * time.Second)
	site, follow := r.behindTLS()
	r.start().midRun()
	follow()
	first, b := "/runs/"+r.runs()[0].ID, newTab(t)

	b.do(chromedp.Navigate(site + "/?repository=acme/ca"))
	b.signIn("wrong")
	b.shows("That is not the token.")
	b.fits("login")
	b.signIn(siteToken)
	b.until(`document.querySelector("[name=repository]").value == "acme/ca" && !document.cookie`)
	if cookies, err := chromedp.Call(b.ctx, network.GetCookies, network.GetCookiesParams{}); err != nil || !cookies.Cookies[0].Secure {
		t.Errorf("the cookie may travel without TLS: %v", err)
	}

	// The focus stays on a running row while its time changes and a new row arrives above it.
	b.focus(title)
	r.settle(r.Repo.OpenIssue(story.Reporter, "The sum is wrong", "").AddLabel(story.Maintainer, "fix-me"))
	b.until(`document.querySelector(".run").innerText.includes("queued")`)
	b.do(chromedp.KeyEvent("\r"))
	b.press("write add.sh")
	b.shows("Wrote")
	b.fits("working")

	r.stop()
	b.shows("The server does not answer")
	b.until(`document.querySelector(".result").innerText == "unknown"`)
	b.fits("down")
	r.options.Workers = 0 // so that nothing carries out the stop
	r.start()
	follow()
	b.until(`trouble.hidden && document.querySelector(".result").innerText == "Waiting for a worker"`)
	b.press("Cancel the run")
	b.until(`document.querySelector(".result").innerText == "Stopping…" && document.activeElement.innerText == "Stopping…"`)

	r.stop()
	r.model.open()
	r.options.Workers = 1
	r.start()
	follow()
	b.shows("operator cancelled it")
	b.until(`!document.querySelector("#cancel") && document.querySelector(".call").open`)

	r.outcomes("stopped", "opened")
	b.press("Runs")
	b.shows("pull request")
	b.shows("operator cancelled it")
	b.fits("list")
	b.do(chromedp.SendKeys(chromedp.CSS("select[name=outcome]"), "opened"))
	b.press("Filter")
	b.until(`document.querySelectorAll(".run").length == 1`)
	b.press("The sum is wrong")
	b.shows("+" + strings.TrimSpace(story.Fixed))
	b.fits("opened")
	b.press("Overview")
	b.shows("1 stopped or failed")
	b.fits("overview")
	b.do(chromedp.Navigate(site + "/runs/none"))
	b.press("See all runs")
	b.shows(title)
	b.press("Sign out")
	b.shows("Enter the token")

	downloads := t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: downloads})
	check(t, err)
	b.do(chromedp.Navigate(site + first + "/events.jsonl"))
	b.signIn(siteToken)
	b.shows("Open the run")
	eventually(t, "the log is downloaded", func() bool {
		events, err := event.ReadFile(filepath.Join(downloads, path.Base(first)+".jsonl"))
		return err == nil && len(events) > 0
	})
}

func TestTheBrowserToolsScreenshotIsOnTheRunsPageAndInItsFile(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakegithub.Files{"index.html": "<h1>A sum</h1>"}).script(append([]llmtest.Step{
		story.Bash("python3 -m http.server 8123 --bind 127.0.0.1 &>/dev/null & until (: </dev/tcp/127.0.0.1/8123) 2>/dev/null; do sleep 0.1; done"),
		llmtest.Call("browser", map[string]any{"action": "navigate", "url": "http://localhost:8123/"}),
		llmtest.Call("browser", map[string]any{"action": "screenshot"}),
	}, story.Fix()...)...)
	r.start().settle(r.Label())
	id := r.outcomes("opened")[0].ID
	events, err := r.database().Events(t.Context(), id)
	check(t, err)
	var page bytes.Buffer
	check(t, report.Summarize(events).WriteHTML(&page))
	saved := filepath.Join(t.TempDir(), "run.html")
	check(t, os.WriteFile(saved, page.Bytes(), 0o600))

	const drawn = `document.querySelector("#timeline img").naturalWidth > 300 && getComputedStyle(document.querySelector(".added")).display == "block"`
	b := newTab(t)
	b.do(chromedp.Navigate(r.url + "/runs/" + id))
	b.signIn(siteToken)
	b.until(drawn)
	b.fits("screenshot")
	b.do(chromedp.Navigate("file://" + saved))
	b.until(drawn + ` && !document.querySelector("nav, script")`)
}
