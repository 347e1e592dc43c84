package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const (
	shortWait = 10 * time.Second

	startWidth, startHeight = 1280, 900

	findScript = `for name in chromium chromium-browser google-chrome google-chrome-stable chrome-headless-shell \
		'/Applications/Chromium.app/Contents/MacOS/Chromium' \
		'/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'
		do command -v "$name" && break; done`

	// Chromium speaks on descriptors 3 and 4, which are joined to the process's
	// input and output. Any program on the machine could use a debugging port.
	// It refuses to start as root with its own sandbox.
	startScript = `[ "$(id -u)" != 0 ] || set -- "$@" --no-sandbox; exec "$@" about:blank 3<&0 4>&1 </dev/null >&2`

	flags = `--headless --remote-debugging-pipe --disable-gpu --disable-dev-shm-usage
		--disable-quic --no-first-run --no-default-browser-check --disable-background-networking
		--disable-component-update --disable-sync --disable-default-apps --disable-extensions --disable-breakpad
		--disable-domain-reliability --no-pings --password-store=basic --use-mock-keychain
		--disable-features=Translate,OptimizationHints,MediaRouter,AutofillServerCommunication,` +
		"NetworkTimeServiceQuerying"
)

// Find returns the path of a Chromium or Chrome in the workspace, or "" if none is installed.
func Find(ctx context.Context, w workspace.Workspace) (string, error) {
	result, err := w.Run(ctx, workspace.Command{Args: []string{"sh", "-c", findScript}, Timeout: shortWait})
	if err != nil || result.ExitCode != 0 {
		return "", err
	}
	return strings.TrimSpace(string(result.Output)), nil
}

func launch(ctx context.Context, env tool.Env, options Options) (*tab, error) {
	w := env.Workspace
	var err error
	if options.Path == "" {
		options.Path, err = Find(ctx, w)
		if options.Path == "" {
			return nil, errors.Join(errors.New("no Chromium or Chrome is installed in the workspace"), err)
		}
	}
	network, err := findProxy(ctx, w)
	if err != nil {
		return nil, err
	}
	made, err := w.Run(ctx, workspace.Command{Args: []string{"mktemp", "-d"}})
	if err != nil || made.ExitCode != 0 {
		return nil, errors.Join(fmt.Errorf("making the browser's profile: %s", made.Output), err)
	}
	t := &tab{w: w, secrets: env.Secrets, profile: strings.TrimSpace(string(made.Output))}
	args := []string{"sh", "-c", startScript, "sh", options.Path, "--user-data-dir=" + t.profile}
	args = append(args, strings.Fields(flags)...)
	if network.server != "" {
		args = append(args, noProxy)
	}
	if options.NoSandbox {
		args = append(args, "--no-sandbox")
	}
	// With these, its sockets and crash reports go when the profile does.
	folders := []string{"TMPDIR=" + t.profile, "XDG_CONFIG_HOME=" + t.profile, "XDG_CACHE_HOME=" + t.profile}
	t.process, err = w.Start(ctx, workspace.Command{Args: args, Env: folders})
	if err != nil {
		t.removeProfile()
		return nil, err
	}
	if err := t.attach(ctx, network); err != nil {
		last := t.close()
		if strings.Contains(last, "No usable sandbox") {
			last = "Chromium's own sandbox cannot start here. " +
				"If the workspace is a sandbox itself, set the browser tool's no_sandbox option."
		}
		last = output.Text(last, "", output.Options{Limit: 3000})
		return nil, fmt.Errorf("starting %s: %w\n%s", options.Path, err, last)
	}
	return t, nil
}

func (t *tab) attach(ctx context.Context, network proxy) error {
	lifetime, cancel := context.WithCancel(context.Background())
	t.cancel = cancel
	defer context.AfterFunc(ctx, cancel)()
	// These contexts end with lifetime, so their own cancel functions are not needed.
	allocator, _ := chromedp.NewAllocatorContext(lifetime, started{t})
	silent := func(string, ...any) {}
	first, _ := chromedp.NewContext(allocator, chromedp.WithLogf(silent), chromedp.WithErrorf(silent))
	if err := chromedp.Do(first); err != nil {
		return err
	}
	t.ctx, _ = chromedp.NewContext(first,
		chromedp.WithNewBrowserContext(network.apply), chromedp.WithListener(t.notice))
	return chromedp.Do(t.ctx, chromedp.EmulateViewport(startWidth, startHeight))
}

// started is a chromedp.Allocator for a browser that already runs.
type started struct{ *tab }

func (s started) Allocate(ctx context.Context, options ...chromedp.BrowserOption) (*chromedp.Browser, error) {
	b, err := chromedp.NewBrowserTransport(ctx, chromedp.NewPipeConn(s.process, s.process), options...)
	if err == nil {
		s.background.Go(func() {
			select {
			case <-b.LostConnection:
				s.cancel()
			case <-ctx.Done():
			}
		})
	}
	return b, err
}

func (started) Wait() {}

// close returns the end of what the browser printed.
func (t *tab) close() string {
	ctx, cancel := context.WithTimeout(context.Background(), shortWait)
	defer cancel()
	t.mu.Lock() // for inBackground
	t.cancel()
	t.mu.Unlock()
	t.process.Close()
	result, _ := t.process.Wait(ctx) // it is killed, whether or not that is confirmed
	t.background.Wait()
	t.removeProfile()
	return string(result.Output)
}

// removeProfile may find the workspace closed; the folder is a temporary one.
func (t *tab) removeProfile() {
	_, _ = t.w.Run(context.Background(), workspace.Command{Args: []string{"rm", "-rf", t.profile}, Timeout: shortWait})
}
