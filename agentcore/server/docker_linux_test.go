//go:build integration

package server_test

import (
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/server"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/internal/dockertest"
)

func TestConversationsInDocker(t *testing.T) {
	t.Setenv("DOCKER_HOST", dockertest.Start(t))
	inImage := func(dir string) sandbox.Config { return sandbox.Config{Dir: dir, Image: dockertest.Image} }
	withImage := func(c *server.Config) { c.Sandbox = inImage }
	conform(t, map[string]place{
		"container": func(t testing.TB, spec agentcore.Spec, model llm.Model) (agentcore.Session, error) {
			return agentcore.NewConversationIn(t.Context(), agent(t, spec, model), sandbox.Open, inImage(t.TempDir()))
		},
		"remote": func(t testing.TB, spec agentcore.Spec, model llm.Model) (agentcore.Session, error) {
			return newRig(t, model, withImage).NewConversation(t.Context(), spec)
		},
	})

	r := newRig(t, llmtest.New(bash("echo $FROM_IMAGE | tee kept"), llmtest.Say("done"), bash("cat kept"), llmtest.Say("done")), withImage)
	c := r.converse(agentcore.Spec{})
	for range 2 {
		ends(t, event.Finished, "")(c.Ask(t.Context(), "go"))
		r.restart()
	}
	same(t, []string{"yes", "yes"}, outputs(c))
}
