package main

import (
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

// delivered is all that a maintainer gets, less what names the run or the bot.
type delivered struct {
	Files                fakegithub.Files
	Commit, Title, Body  string
	Summary, Instruction string
	Draft                bool
}

func deliveredIn(s *story.Story, model *llmtest.Model) delivered {
	pull := s.Repo.Pulls()[0]
	particular := regexp.MustCompile(`(?s)<sub>.*|\b[0-9a-f]{12,40}\b|\([\d.]+m?s\)`)
	return delivered{
		Files: s.Repo.Files(pull.Head), Commit: s.Repo.Log(pull.Head)[0].Message, Title: pull.Title, Draft: pull.Draft,
		Body:        particular.ReplaceAllString(pull.Body, ""),
		Summary:     particular.ReplaceAllString(s.Issue.Comments()[0].Body, ""),
		Instruction: model.Requests()[0].Messages[0].Text,
	}
}

func TestTheActionTheCommandAndTheServerDeliverTheSame(t *testing.T) {
	t.Parallel()
	entries := map[string]func(*story.Story, fakegithub.Env){
		"action": func(s *story.Story, model fakegithub.Env) {
			program(s.T, "action", s.Label().ActionEnv(s.Repo.ActionsToken()), model).exits(0)
		},
		"fix": func(s *story.Story, model fakegithub.Env) {
			program(s.T, "fix|acme/calc#1", s.GitHub.Env(s.Repo.ActionsToken()), model).exits(0)
		},
		"serve": func(s *story.Story, model fakegithub.Env) { serveInProcess(s, model)(s.Label()) },
	}
	got := map[string]delivered{}
	for name, enter := range entries {
		s := story.New(t)
		leak := story.Bash("ln -s /etc/passwd link")
		model, script := hosted(t, llm.Chat, append([]llmtest.Step{leak}, story.Fix()...)...)
		enter(s, model)
		got[name] = deliveredIn(s, script)
	}
	story.Holds(t, got["action"].Summary, "**Opened #2.**", "Held back `link`")
	if diff := cmp.Diff(got["action"], got["fix"]) + cmp.Diff(got["action"], got["serve"]); diff != "" {
		t.Error(diff)
	}
}

func TestTheBotMergesAConflictingBaseIntoItsOwnPullRequest(t *testing.T) {
	const first, second = "# Adds.\n" + story.Fixed, "# Adds two numbers.\n" + story.Fixed
	merged := arguments{"summary": "Merged.", "merge_base": true}
	script := append(story.Fix(),
		story.Bash("cat add.sh"), story.Write("add.sh", first), finishWith(merged),
		story.Bash("cat add.sh"), story.Write("add.sh", second), answering("fixed", "Merged.", merged))
	throughBoth(t, nil, script, func(t *testing.T, b bot) {
		b.want("opened", b.Label())
		pull := b.Repo.Pulls()[0]
		merges := func(theirs, want string, ask func() *fakegithub.Event) {
			t.Helper()
			head := b.Repo.SHA(pull.Head)
			base := b.Repo.Commit(story.Maintainer, "main", "Comment", fakegithub.Files{"add.sh": theirs, "later.txt": theirs})
			b.want("updated", ask())
			story.Holds(t, b.seen(), "intent of both sides, in: add.sh", "=======\n")
			merge, files := b.Repo.Log(pull.Head)[0], b.Repo.Files(pull.Head)
			if !slices.Equal(merge.Parents, []string{head, base}) || files["add.sh"] != want || files["later.txt"] != theirs {
				t.Fatalf("%+v has %v", merge, files)
			}
			story.Holds(t, b.Repo.Pulls()[0].Body, "on commit "+merge.SHA)
			story.Holds(t, lastComment(pull.Issue).Body, "now has all of `main`")
		}
		const asking = "/resolver bring the branch up to date"
		merges("# Adds.\nexpr $1 - $2\n", first, func() *fakegithub.Event { return pull.Comment(story.Maintainer, asking).Event })
		merges("# Adds two numbers.\nexpr \"$1\" - \"$2\"\n", second, func() *fakegithub.Event {
			events := b.GitHub.EventsOf(func() {
				pull.Review(story.Maintainer, fakegithub.Commented, "", fakegithub.Note{Path: "add.sh", Line: 2, Body: asking})
			})
			return events[slices.IndexFunc(events, func(e *fakegithub.Event) bool { return e.Name == "pull_request_review_comment" })]
		})
		story.Holds(t, lastReply(pull, 0), "**Fixed** in "+b.Repo.SHA(pull.Head))
	})
}
