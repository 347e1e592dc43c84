package resolver_test

import (
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// Its test "online" fails wherever the bot runs it, on the base too.
const threeTests = `echo 1..3
echo ok 1 - loads
test "$(sh add.sh 2 0)" = 2 && echo ok 2 - zero || echo not ok 2 - zero
echo not ok 3 - online
exit 1
`

func TestARepairIsPushedOnlyIfCIsFailureNoLongerShows(t *testing.T) {
	t.Parallel()
	const broken, useless = "echo 5\n", "# Tried.\necho 5\n"
	for name, c := range map[string]struct {
		head, log, repaired string
		want                record.Kind
		says                string
	}{
		"the log names it":            {story.Fixed, "not ok 3 - online\n", "# Tried.\n" + story.Fixed, record.Stopped, "This still fails: `online`"},
		"the pull request brought it": {broken, "Something went wrong.\n", useless, record.Stopped, "does not repair CI"},
		"only the sandbox has it":     {broken, "not ok 2 - zero\n", story.Fixed, record.Updated, "only CI's next run can tell"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := story.New(t, fakegithub.Files{"check.sh": threeTests})
			pull := botsPull(s)
			head := s.Repo.Commit(story.Maintainer, issueBranch, "Tidy", fakegithub.Files{"add.sh": c.head, "README": "Tidy.\n"})
			run := s.Run(pull.FailCI(c.log).Event, story.Write("add.sh", c.repaired), story.Finish("CI is repaired.")).Want(c.want)
			story.Holds(t, run.Summary(pull.Issue), c.says)
			if pushed := s.Repo.SHA(issueBranch) != head; pushed != (c.want == record.Updated) {
				t.Error("pushed:", pushed)
			} else if !pushed {
				story.Lacks(t, run.Summary(pull.Issue), "\nCI is repaired.")
				wantFile(t, s, "resolver/pr-2", "add.sh", c.repaired)
			}
		})
	}
}

func TestAMergeThatBreaksTheTestsWaitsForTheNextRequest(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := personsPull(s)
	update := llmtest.Call("finish", map[string]any{"summary": "Merged.", "merge_base": true})
	current := s.Run(command(pull, "/resolver rebase"), update, story.Finish("It is up to date.")).Want(record.Answered)
	story.Holds(t, current.Seen(), "has all of its base already")

	s.Repo.Commit(story.Maintainer, "main", "Test products", fakegithub.Files{
		"check.sh": "echo 1..1\ntest ! -e mul.sh || test $(sh mul.sh 2 3) = 6 || { echo not ok 1 - zero; exit 1; }\necho ok 1 - zero\n",
	})
	failing := s.Run(command(pull, "/resolver rebase"), update).Want(record.Pushed)
	if story.Lacks(t, failing.Summary(pull.Issue), "now has all of"); s.Repo.SHA(topic) != pull.HeadSHA {
		t.Error("the head has moved")
	}
	s.Run(command(pull, "/resolver"), multiply, story.Finish("It multiplies.")).Want(record.Updated)
	wantMerge(t, s, pull)
}

func TestNoReplyClaimsATitleThatGitHubRefused(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := botsPull(s)
	pull.Review(story.Maintainer, fakegithub.Commented, "", fakegithub.Note{Path: "add.sh", Line: 1, Body: "Rename the pull request."})
	s.GitHub.Inject(fakegithub.Fault{On: `PATCH .*/pulls/2$`, Status: 403, Times: fakegithub.Always})
	run := s.Run(command(pull, "/resolver"), llmtest.Call("finish", map[string]any{
		"summary": "I renamed it.", "pull_title": "Add", "threads": []any{answer(pull.Threads()[0], "fixed", "Done.")},
	})).Want(record.Failed)
	story.Holds(t, run.Summary(pull.Issue), "The title could not be changed")
	story.Lacks(t, run.Message, "I renamed it.")
	wantReplies(t, pull, 0)
}

func TestABareCommandTakesUpRedCIAfterAllElseIsAnswered(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := personsPull(s)
	s.Run(command(pull, "/resolver"), story.Finish("Nothing is asked.")).Want(record.Answered)
	pull.FailCI(lintLog)
	s.Run(command(pull, "/resolver"), multiply, story.Finish("It multiplies.")).Want(record.Updated)
}

func TestARepairThatAWriterAsksForIsHeldToTheSameRule(t *testing.T) {
	t.Parallel()
	for author, c := range map[string]struct {
		said    string
		flagged bool
	}{"renovate[bot]": {"/resolver", false}, "colleague": {"/resolver CI is red", true}} {
		t.Run(author, func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			pull := pullFrom(s, s.Repo, author, fakegithub.Files{"add.sh": "echo 5\n"})
			pull.FailCI("not ok 1 - zero\n")
			finish := llmtest.Call("finish", map[string]any{"summary": "It is green.", "repair": c.flagged})
			run := s.Run(command(pull, c.said), story.Write("add.sh", "echo 6\n"), finish).Want(record.Stopped)
			if story.Holds(t, run.Summary(pull.Issue), "This still fails: `zero`"); s.Repo.SHA(topic) != pull.HeadSHA {
				t.Error("the head has moved")
			}
		})
	}
}
