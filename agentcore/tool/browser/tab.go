package browser

import (
	"context"
	_ "embed" // for page.js
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/cenkalti/backoff/v5"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
	"github.com/issueresolver/issue-resolver/agentcore/tool/picture"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const (
	maxNotes, maxNoteWidth = 20, 500
	maxRedirects           = 5
)

var errReplaced = errors.New("the page was replaced while it was read")

//go:embed page.js
var pageScript string

// tab is a running browser and its one page.
type tab struct {
	secrets tool.Secrets
	w       workspace.Workspace
	process workspace.Process
	profile string
	ctx     context.Context
	cancel  context.CancelFunc

	navigation navigation
	background sync.WaitGroup // ends with ctx

	mu    sync.Mutex
	notes []string // console errors and dialogs since the last action
}

func (t *tab) isLost() bool { return t.ctx.Err() != nil }

func (t *tab) perform(a arguments) (tool.Observation, error) {
	var err error
	switch a.Action {
	case "screenshot":
		return t.screenshot()
	case "navigate":
		err = chromedp.Do(t.ctx, chromedp.Navigate(a.URL))
	case "click":
		err = t.click(a)
	case "type":
		err = t.fill(a)
	case "press":
		err = t.press(a)
	case "resize":
		err = chromedp.Do(t.ctx, chromedp.EmulateViewport(int64(a.Width), int64(a.Height)))
	}
	if err != nil {
		return tool.Observation{}, err
	}
	text, err := t.read()
	return tool.Observation{Text: text + t.takeNotes()}, err
}

// read tries again when the page is replaced under it, as after a click on a link.
func (t *tab) read() (string, error) {
	text, err := backoff.Retry(t.ctx, func() (string, error) {
		shown := t.navigation.arrive(t.ctx)
		text, err := inPage[string](t.ctx, "read")
		if t.navigation.arrive(t.ctx) != shown && err == nil {
			err = errReplaced
		}
		return text, err
	}, backoff.WithBackOff(&backoff.ZeroBackOff{}), backoff.WithMaxTries(maxRedirects))
	if errors.Is(err, errReplaced) {
		return text, nil // a page that keeps reloading is shown as it last was
	}
	return text, err
}

func (t *tab) click(a arguments) error {
	at, err := inPage[struct{ X, Y float64 }](t.ctx, "aim", a)
	if err != nil {
		return err
	}
	return chromedp.Do(t.ctx, chromedp.MouseClickXY(at.X, at.Y))
}

func (t *tab) fill(a arguments) error {
	value, enter := strings.CutSuffix(a.Text, "\n")
	if _, err := inPage[bool](t.ctx, "fill", a, value); err != nil || !enter {
		return err
	}
	return chromedp.Do(t.ctx, chromedp.KeyEvent("\r"))
}

// press sends keys to the element that is named, or else to the one that has the focus.
func (t *tab) press(a arguments) error {
	presses, err := keyPresses(a.Text)
	if err == nil && a.namesElement() {
		_, err = inPage[bool](t.ctx, "giveFocus", a)
	}
	if err != nil {
		return err
	}
	return chromedp.Do(t.ctx, presses...)
}

func (t *tab) screenshot() (tool.Observation, error) {
	shown, err := t.read()
	if err != nil {
		return tool.Observation{}, err
	}
	// The first line, with the title and the address, is not in the picture.
	if _, body, _ := strings.Cut(shown, "\n"); t.secrets.Mask(body) != body {
		return tool.Observation{}, errors.New("the page shows a secret, which a screenshot could not mask; read it instead")
	}
	data, err := chromedp.Run(t.ctx, chromedp.CaptureScreenshot())
	if err != nil {
		return tool.Observation{}, err
	}
	image, err := picture.Fit(data)
	return tool.Observation{Text: "A screenshot." + t.takeNotes(), Images: []llm.Image{image}}, err
}

// inPage calls a function of page.js. Its arguments travel as JSON, never as code.
func inPage[T any](ctx context.Context, function string, arguments ...any) (value T, err error) {
	encoded, err := json.Marshal(append([]any{}, arguments...))
	if err != nil {
		return value, err
	}
	call := fmt.Sprintf("(() => {%s\nreturn %s(...%s)})()", pageScript, function, encoded)
	value, err = chromedp.Run(ctx, chromedp.Evaluate[T](call, chromedp.EvalAwaitPromise))
	if thrown, ok := errors.AsType[*chromedp.ExceptionError](err); ok && thrown.Exception != nil {
		message, _, _ := strings.Cut(thrown.Exception.Description, "\n")
		err = errors.New(message)
	}
	return value, err
}

// notice handles the page's events.
func (t *tab) notice(event any) {
	t.navigation.notice(event)
	switch event := event.(type) {
	case *page.EventJavascriptDialogOpening: // until it is answered, the page is frozen
		t.note("dialog, accepted: " + event.Message)
		t.inBackground(func() {
			_, _ = chromedp.Call(t.ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		})
	case *runtime.EventExceptionThrown:
		if thrown := event.ExceptionDetails.Exception; thrown != nil {
			t.note("uncaught: " + thrown.Description + string(thrown.Value))
		}
	case *runtime.EventConsoleAPICalled:
		if event.Type == "error" {
			text := "console:"
			for _, argument := range event.Args {
				text += " " + printed(argument)
			}
			t.note(text)
		}
	case *log.EventEntryAdded:
		if event.Entry.Level == "error" && !strings.HasSuffix(event.Entry.URL, "/favicon.ico") {
			t.note("console: " + event.Entry.Text + " " + event.Entry.URL)
		}
	case *inspector.EventTargetCrashed:
		t.cancel()
	}
}

// inBackground starts no work once close may be waiting for it.
func (t *tab) inBackground(work func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.isLost() {
		t.background.Go(work)
	}
}

func printed(object *runtime.RemoteObject) string {
	if object.Description != "" {
		return object.Description
	}
	return string(object.Value)
}

func (t *tab) note(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.notes) < maxNotes {
		t.notes = append(t.notes, "\n["+output.Clip(t.secrets.Mask(text), maxNoteWidth)+"]")
	}
}

func (t *tab) takeNotes() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	notes := strings.Join(t.notes, "")
	t.notes = nil
	return notes
}
