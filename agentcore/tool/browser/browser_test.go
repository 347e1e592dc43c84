package browser_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/browser"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tooltest"
)

type args = tooltest.Arguments

func newBrowser(t *testing.T, env tool.Env, options browser.Options) tool.Tool {
	encoded, _ := json.Marshal(options)
	tools, err := browser.Factory(t.Context(), env, encoded)
	if err != nil {
		t.Fatal(err)
	}
	tooltest.CloseAfter(t, tools...)
	return tools[0]
}

func TestABrowserThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	b := newBrowser(t, tooltest.Env(t, nil), browser.Options{Path: "./absent"})
	tooltest.Fails(t, b, args{"action": "read"}, "starting ./absent")
}

func TestCallsAreCheckedBeforeAnythingStarts(t *testing.T) {
	t.Parallel()
	b := newBrowser(t, tooltest.Env(t, nil), browser.Options{})
	for _, arguments := range []string{
		`{"action":"navigate"}`, `{"action":"navigate","url":"javascript:1"}`, `{"action":"click"}`,
		`{"action":"press"}`, `{"action":"press","text":"Control+Nothing"}`, `{"action":"resize","width":400}`,
	} {
		if _, err := b.Bind(arguments); err == nil {
			t.Errorf("%s was accepted", arguments)
		}
	}
	if got := tooltest.Bind(t, b, args{"action": "navigate", "url": "file:///a%20b.html"}).Action.Reads; !slices.Equal(got, []string{"/a b.html"}) {
		t.Errorf("the call reads %v", got)
	}
}
