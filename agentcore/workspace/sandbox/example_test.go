package sandbox_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
)

func ExampleSite() {
	ctx := context.Background()
	checkout, err := os.MkdirTemp("", "checkout")
	if err != nil {
		log.Fatal(err)
	}
	// None lets this example run anywhere. Leave Kind out for a real boundary.
	site, err := sandbox.NewSite(ctx, sandbox.Config{Dir: checkout, Kind: sandbox.None})
	if err != nil {
		log.Fatal(err)
	}
	defer site.Close()

	run := func(ws workspace.Workspace, err error) {
		if err != nil {
			log.Fatal(err)
		}
		defer ws.Close()
		result, _ := ws.Run(ctx, workspace.Command{Args: []string{"sh", "-c", "printf x >> file; cat file"}})
		fmt.Println(string(result.Output))
	}
	run(site.Base(ctx, true))
	run(site.Layer(ctx))
	run(site.Layer(ctx))
	// Output:
	// x
	// xx
	// xx
}
