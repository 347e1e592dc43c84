package main

import (
	"context"
	"log"
	"net/http/httptest"
	"os"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/server"
	"github.com/issueresolver/issue-resolver/agentcore/server/client"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/internal/story"
)

func Example() {
	const key = "made-up-server-key"
	dir, err := os.MkdirTemp("", "remote")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	model := llmtest.New(llmtest.Call("bash", `{"command": "printf '2 3 5'"}`), llmtest.Say("Those are the first three."))
	agents, err := server.New(server.Config{
		Key: key, Dir: dir, Options: []agentcore.Option{agentcore.WithModel(model)},
		Sandbox: func(string) sandbox.Config { return sandbox.Config{Kind: story.Sandbox} },
	})
	if err != nil {
		log.Fatal(err)
	}
	web := httptest.NewServer(agents)
	defer web.Close()
	defer agents.Close()

	if err := run(context.Background(), client.Server{URL: web.URL, Key: key}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// bash: "2 3 5"
	// finished after 2 steps: Those are the first three.
}
