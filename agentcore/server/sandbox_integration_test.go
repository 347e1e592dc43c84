//go:build integration

package server_test

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/server"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
)

const kind = sandbox.Namespaces

func TestByDefaultAConversationSeesOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	r := newRig(t, llmtest.New(), func(c *server.Config) { c.Sandbox = nil })
	first, second := r.converse(agentcore.Spec{}), r.converse(agentcore.Spec{})
	must(t, first.Upload(t.Context(), "private", strings.NewReader("first's")))
	private := filepath.Join(r.config.Dir, "conversations", first.ID(), "files", "private")
	box, err := second.Workspace(t.Context())
	must(t, err)
	defer box.Close()
	result, err := box.Run(t.Context(), workspace.Command{Args: []string{"bash", "-c", `ln -s "$0" link; ls ..; cat link 2>/dev/null`, private}})
	must(t, err)
	same(t, "files\n", string(result.Output))
	if file, err := second.Download(t.Context(), "link"); err == nil {
		data, _ := io.ReadAll(file)
		t.Fatalf("a link led out of the sandbox, to %q", data)
	}
}

func TestARepositoryMadeInAConversationWorksAfterARestart(t *testing.T) {
	t.Parallel()
	const commit = "git -c user.name=a -c user.email=a@example.invalid commit -q --allow-empty -m one && git rev-list --count HEAD"
	r := newRig(t, llmtest.New(bash("git init -q -b main && "+commit), llmtest.Say("done"), bash(commit), llmtest.Say("done")))
	c := r.converse(agentcore.Spec{})
	for range 2 {
		ends(t, event.Finished, "")(c.Ask(t.Context(), "commit"))
		r.restart()
	}
	same(t, []string{"1", "2"}, outputs(c))
}
