package resolver_test

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

func TestASmallContextGetsTheNamedFilesThatFit(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{"long.sh": strings.Repeat("echo padding\n", 280)})
	model := llmtest.New(story.Finish("It is right.")).WithInfo(llm.Info{ContextWindow: 6000, MaxOutputTokens: 500})
	run := s.RunWith(t.Context(), s.Say("/resolver see long.sh"), model, func(*resolver.Request) {}).Want(record.Answered)
	story.Holds(t, run.Seen(), story.Buggy)
	story.Lacks(t, run.Seen(), "padding")
}
