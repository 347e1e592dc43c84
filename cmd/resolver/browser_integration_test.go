//go:build integration

package main

import (
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

func TestTheModelChecksAPageAtAPhonesWidth(t *testing.T) {
	const page = `<body onkeydown="document.body.append('pressed ' + event.key)">
<a onclick="this.innerText = 'clicked at ' + innerWidth">Menu</a>`
	const serve = "python3 -m http.server 8123 --bind 127.0.0.1 &>/dev/null & " +
		"until (: </dev/tcp/127.0.0.1/8123) 2>/dev/null; do sleep 0.1; done"
	script := append([]llmtest.Step{
		story.Bash(serve),
		llmtest.Call("browser", arguments{"action": "navigate", "url": "http://localhost:8123/"}),
		llmtest.Call("browser", arguments{"action": "resize", "width": 375, "height": 667}),
		llmtest.Call("browser", arguments{"action": "click", "selector": "a"}),
		llmtest.Call("browser", arguments{"action": "press", "text": "Escape"}),
	}, story.Fix()...)
	throughBoth(t, nil, script, func(t *testing.T, b bot) {
		b.Repo.Commit(story.Maintainer, "main", "Add a page", fakegithub.Files{"index.html": page})
		b.want("opened", b.Label())
		story.Holds(t, b.seen(), "clicked at 375", "pressed Escape")
		story.Lacks(t, lastComment(b.Issue).Body, "allow-hosts") // as Chromium's own requests would bring about
	})
}
