package resolver_test

import (
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

func TestAPrivateRepositoryNamesWhatIsRefusedAndMasksWhatIsRead(t *testing.T) {
	t.Parallel()
	const key = "sk-4fT9xQ2mZ7bL1vN8"
	s := story.In(t, fakegithub.RepoSpec{Name: "acme/calc", Private: true, Files: story.Files()})
	s.Pipeline.Credentials = []string{key}
	s.Connect(github.Options{Token: s.Repo.ActionsToken(fakegithub.Permissions{"checks": "none", "statuses": "none"})})
	pull := personsPull(s)
	pull.FailCI("Error: refused " + key + "\n")
	other, log := s.Repo.OpenIssue(story.Reporter, "Mine", "I used "+key), s.Repo.AttachFile("run.log", []byte("text"))
	lookUp := llmtest.Call("github", map[string]any{"number": other.Number})
	run := s.Run(command(pull, "/resolver see "+log), lookUp, story.Finish("Seen.")).Want(record.Answered)
	story.Holds(t, run.Seen(), "Error: refused <secret-hidden>", "I used <secret-hidden>")
	for _, told := range []string{run.Seen(), run.Summary(pull.Issue)} {
		story.Holds(t, told, "only to a browser", "checks: read", "statuses: read")
	}
}
