//go:build integration

package webhook_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/issueresolver/issue-resolver/internal/story"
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
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true))...)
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

// until waits for an expression to hold, also across a navigation.
func (b tab) until(expression string) {
	b.t.Helper()
	eventually(b.t, expression, func() bool {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		return err == nil && holds
	})
}

func (b tab) shows(text string) {
	b.t.Helper()
	b.until("document.body.innerText.includes(`" + text + "`)")
}

// picture is kept by `go test -artifacts`.
func (b tab) picture(name string) {
	image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	check(b.t, err)
	check(b.t, os.WriteFile(filepath.Join(b.t.ArtifactDir(), name+".png"), image, 0o600))
}

func TestAnOperatorWatchesAndCancelsRunsInChromium(t *testing.T) {
	const title = `add subtracts <img src=x onerror="alert(1)">`
	r := newRig(t)
	r.options.Workers = 1
	r.Issue.Rename(story.Reporter, title)
	r.GitHub.Advance(2 * time.Second)
	r.start().midRun()
	first, b := "/runs/"+r.runs()[0].ID, newTab(t)

	b.do(chromedp.Navigate(r.url), chromedp.SendKeys(chromedp.CSS("input[name=token]"), "wrong\r"))
	b.shows("That is not the token.")
	b.do(chromedp.SendKeys(chromedp.CSS("input[name=token]"), siteToken+"\r"))
	b.shows(title)
	r.settle(r.Repo.OpenIssue(story.Reporter, "The sum is wrong", "").AddLabel(story.Maintainer, "fix-me"))
	b.until(`document.querySelectorAll("tbody tr").length == 2 && !document.cookie`)

	b.do(chromedp.Click(`//a[text()="acme/calc#2"]`))
	b.shows("Queued")
	b.do(chromedp.Click(chromedp.CSS("#cancel button")))
	b.shows("operator cancelled it")

	b.do(chromedp.Navigate(r.url+first), chromedp.Click(chromedp.CSS(".call summary")))
	b.shows("Cancel the run")
	b.picture("working")
	r.model.open()
	b.shows("+" + strings.TrimSpace(story.Fixed))
	b.shows("opened #3 (checked)")
	b.until(`!document.querySelector("#cancel") && document.querySelector(".call").open`)
	b.shows("Download the patch")
	b.picture("opened")

	r.outcomes("opened", "stopped")
	b.do(chromedp.Click(`//a[text()="All runs"]`))
	b.shows("$0.50")
	b.picture("list")
	b.do(chromedp.SendKeys(chromedp.CSS("select[name=outcome]"), "stopped"), chromedp.Click(chromedp.CSS("#filters button")))
	b.until(`document.querySelectorAll("tbody tr").length == 1 && document.querySelector("tbody").innerText.includes("stopped")`)
	b.do(chromedp.Click(`//button[text()="Sign out"]`))
	b.shows("Enter the token")

	_, page := r.asOperator("GET", first)
	saved := filepath.Join(t.TempDir(), "run.html")
	check(t, os.WriteFile(saved, []byte(page), 0o600))
	b.do(chromedp.Navigate("file://" + saved))
	b.until(`document.querySelector("nav").hidden && getComputedStyle(document.querySelector(".added")).color != getComputedStyle(document.body).color`)
}
