// Package browser is the tool that drives a headless Chromium. The browser
// runs in the workspace, so it sees the project's servers on localhost and is
// held by the same sandbox as every other program.
package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
)

const (
	actionTimeout = time.Minute
	maxViewport   = 4096
)

// Options are those of the factory.
type Options struct {
	// Path is the program. The default is what Find finds.
	Path string `json:"path,omitempty"`
	// NoSandbox turns off Chromium's own sandbox, for a workspace that is a
	// sandbox itself and allows none inside. For root it is always off.
	NoSandbox bool `json:"no_sandbox,omitempty"`
}

type arguments struct {
	Action   string `json:"action" enum:"navigate,read,click,type,press,resize,screenshot"`
	URL      string `json:"url,omitempty" jsonschema:"where to navigate"`
	Element  int    `json:"element,omitempty" jsonschema:"its [number] on the page"`
	Selector string `json:"selector,omitempty" jsonschema:"CSS, for an element with no number"`
	Text     string `json:"text,omitempty" jsonschema:"new value (final newline: Enter), text to click, or keys"`
	Width    int    `json:"width,omitempty" jsonschema:"in pixels"`
	Height   int    `json:"height,omitempty" jsonschema:"in pixels"`
}

func (a arguments) Validate() error {
	switch a.Action {
	case "navigate":
		address, err := url.Parse(a.URL)
		if err != nil || address.Scheme != "http" && address.Scheme != "https" && address.Scheme != "file" {
			return errors.New("navigate needs a url that starts with http://, https:// or file://")
		}
	case "click":
		if !a.namesElement() && strings.TrimSpace(a.Text) == "" {
			return errors.New("click needs the number of an element, a selector or a text")
		}
	case "type":
		if !a.namesElement() {
			return errors.New("type needs the number of an element, or a selector")
		}
	case "press":
		if strings.TrimSpace(a.Text) == "" {
			return errors.New("press needs keys in text, such as Escape or Shift+Tab")
		}
		_, err := keyPresses(a.Text)
		return err
	case "resize":
		if min(a.Width, a.Height) < 1 || max(a.Width, a.Height) > maxViewport {
			return fmt.Errorf("resize needs a width and a height from 1 to %d", maxViewport)
		}
	}
	return nil
}

func (a arguments) namesElement() bool { return a.Element > 0 || a.Selector != "" }

type browser struct {
	env     tool.Env
	options Options

	mu  sync.Mutex
	tab *tab // nil until the first call
}

// Factory returns the browser tool. Chromium starts at its first call.
func Factory(_ context.Context, env tool.Env, options json.RawMessage) ([]tool.Tool, error) {
	b := &browser{env: env}
	if err := tool.DecodeOptions(options, &b.options); err != nil {
		return nil, err
	}
	return []tool.Tool{tool.New("browser",
		"Use a web browser, which reaches your servers on localhost. "+
			"Returns the page's text and console errors, or a screenshot.",
		b.execute, tool.WithAction(b.describe), tool.WithClose(b.close))}, nil
}

func (b *browser) describe(a arguments) security.Action {
	action := security.Action{Root: b.env.Workspace.Root(), Dir: b.env.Workspace.Root()}
	if address, err := url.Parse(a.URL); err == nil && address.Scheme == "file" {
		action.Reads = []string{address.Path}
	}
	return action
}

func (b *browser) execute(ctx context.Context, a arguments) (tool.Observation, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	limited, cancel := context.WithTimeout(ctx, actionTimeout)
	defer cancel()
	if b.tab == nil {
		opened, err := launch(limited, b.env, b.options)
		if err != nil {
			return tool.Failure(ctx, err)
		}
		b.tab = opened
	}
	// A page that hangs takes its tab with it, so the whole browser starts anew.
	spare := context.AfterFunc(limited, b.tab.cancel)
	observation, err := b.tab.perform(a)
	if !spare() || b.tab.isLost() {
		b.tab.close()
		b.tab = nil
		err = fmt.Errorf("the browser crashed or gave no answer within %v, and was closed; navigate again",
			actionTimeout)
	}
	if err != nil {
		observation, err = tool.Failure(ctx, err)
	}
	shaping := output.Options{Verbatim: true, Secrets: b.env.Secrets}
	observation.Text = output.Saving(ctx, b.env.Workspace, observation.Text, shaping)
	return observation, err
}

func (b *browser) close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.tab != nil {
		b.tab.close()
		b.tab = nil
	}
	return nil
}
