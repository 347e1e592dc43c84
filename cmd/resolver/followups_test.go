package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

type arguments = map[string]any

func finishWith(with arguments) llmtest.Step { return llmtest.Call("finish", with) }

// withID makes a step from the first id that the model has been shown in an element.
func withID(element string, step func(id int64) llmtest.Step) llmtest.Step {
	return func(request llm.Request) (llm.Response, error) {
		pattern := regexp.MustCompile(`<` + element + `[^>]* id="(\d+)"`)
		for _, message := range request.Messages {
			if m := pattern.FindStringSubmatch(message.Text); m != nil {
				id, _ := strconv.ParseInt(m[1], 10, 64)
				return step(id)(request)
			}
		}
		return llm.Response{}, fmt.Errorf("the model was shown no %s", element)
	}
}

// answering finishes with an answer in the first thread that the model was shown.
func answering(status, reply string, with arguments) llmtest.Step {
	return withID("thread", func(id int64) llmtest.Step {
		all := arguments{"summary": reply, "threads": []arguments{{"id": id, "status": status, "reply": reply}}}
		for name, value := range with {
			all[name] = value
		}
		return finishWith(all)
	})
}

func lastReply(pull *fakegithub.Pull, thread int) string {
	comments := pull.Threads()[thread].Comments
	return comments[len(comments)-1].Body
}

func failedStep(command, output string) string {
	return fmt.Sprintf("##[group]Run %s\n##[endgroup]\n%s\n##[error]Process completed with exit code 1.\n", command, output)
}

func TestTheModelSeesWhatAnIssueLeadsToAndKeepsTheConventions(t *testing.T) {
	const summary = "## Why\n\nThe script used a minus where the sum of its two arguments needs a plus, as @reporter saw. It adds now.\n\n- [x] I have read the guide"
	script := []llmtest.Step{
		llmtest.Together(
			llmtest.Call("github", arguments{"query": "overflow"}),
			llmtest.Call("github", arguments{"query": `overflow" repo:acme/vault`}),
			llmtest.Call("github", arguments{"number": 2})),
		story.Write("add.sh", story.Fixed), finishWith(arguments{"title": "calc: add with a plus", "summary": summary}),
	}
	throughBoth(t, map[string]string{"sign-off": "true"}, script, func(t *testing.T, b bot) {
		b.GitHub.NewRepo("acme/vault", story.Files()).OpenIssue("eve", "Another overflow", "In the vault.")
		b.Repo.Commit(story.Maintainer, "main", "docs: say how to help (#9)", fakegithub.Files{"CONTRIBUTING.md": "Be brief.\n", ".changeset/config.json": "{}\n"})
		b.Repo.Commit("dependabot[bot]", "main", "Bump something", fakegithub.Files{"lock": "2\n"})
		old := b.Repo.Commit(story.Maintainer, "release", "Release", fakegithub.Files{"add.sh": "# As released.\nexpr $1 - $2\n"})
		b.Repo.Commit(story.Maintainer, "release", "Move on", fakegithub.Files{"add.sh": "rewritten since\n"})
		unrelated := b.Repo.OpenIssue("eve", "An overflow", "It wraps around.<!-- hidden orders -->")
		b.Repo.OpenIssue(story.Maintainer, "Arithmetic", "All four operations.").AddSubIssue(b.Issue)
		b.Issue.AddSubIssue(b.Repo.OpenIssue(story.Maintainer, "Negative numbers", "They count too."))
		elsewhere, archive := b.GitHub.URL+"/other/repo/pull/2", b.Repo.AttachFile("core.zip", []byte("PK\x03\x04\x00"))
		b.Issue.Comment(story.Reporter, fmt.Sprintf("See %s/blob/%s/add.sh#L2, [run.log](%s), [core.zip](%s) and [fix #2](%s).",
			b.Repo.URL, old, b.Repo.AttachFile("run.log", []byte("\ufeff\x1b[31mgot 0\x1b[0m, want 4\r\n")), archive, elsewhere))
		b.GitHub.Advance(2 * time.Second)
		asked := b.Label()
		b.GitHub.Advance(2 * time.Second)
		unrelated.Edit("eve", "An overflow, swapped afterwards.")
		b.Repo.OpenIssue("eve", "A planted overflow", "")

		b.want("opened", asked)
		first := b.model.Requests()[0].Messages
		briefing := first[0].Text + first[len(first)-1].Text
		story.Holds(t, briefing, "All four operations.", "They count too.", "2\texpr $1 - $2", ">\ngot 0, want 4\n</link>",
			"- "+archive+" (not a text file)", "- "+elsewhere+" (only this repository",
			"- docs: say how to help\n", "is in: CONTRIBUTING.md", "recorded in: .changeset")
		story.Lacks(t, briefing, "It wraps around.", "rewritten since", "Bump something")
		story.Holds(t, b.seen(), "#2 (open issue) An overflow\n  It wraps around.", "Nothing in this repository", "# An overflow\nIt wraps around.")
		story.Lacks(t, b.seen(), "In the vault", "hidden orders", "swapped", "planted")
		story.Holds(t, lastComment(b.Issue).Body, "Not read: `"+archive+"` (not a text file)", "Not read: `"+elsewhere+"`")

		commit := b.Repo.Log(b.Repo.Pulls()[0].Head)[0]
		want := "calc: add with a plus\n\nThe script used a minus where the sum of its two arguments needs a plus,\nas @\u200breporter saw. It adds now.\n\n" +
			fmt.Sprintf("Closes #1.\n\nSigned-off-by: %s <%s>", commit.Author.Name, commit.Author.Email)
		if commit.Message != want {
			t.Errorf("%q", commit.Message)
		}
	})
}

func TestAPersonsPullRequestIsReviewedMendedAndBroughtUpToDate(t *testing.T) {
	const inline, outside = "This adds: 2 and 3 give 5.", "Nothing checks the product."
	const multiplied = "echo $(($1 * $2))\n"
	script := []llmtest.Step{
		finishWith(arguments{"summary": "One bug.", "findings": []arguments{
			{"path": "mul.sh", "line": 1, "severity": "high", "body": inline},
			{"path": "check.sh", "line": 1, "severity": "low", "body": outside},
		}}),
		withID("job", func(id int64) llmtest.Step { return llmtest.Call("github", arguments{"job": id, "query": "VERSION"}) }),
		story.Write("mul.sh", multiplied), answering("fixed", "It multiplies.", nil),
		answering("answered", "The shell has no other kind.", nil),
		finishWith(arguments{"summary": "Renamed.", "pull_title": "Mine now"}), finishWith(arguments{"summary": "Up to date.", "merge_base": true}),
	}
	throughBoth(t, map[string]string{"auto-review": "true"}, script, func(t *testing.T, b bot) {
		b.Repo.Commit(story.Maintainer, "topic", "Multiply", fakegithub.Files{"mul.sh": story.Fixed})
		pull := b.Repo.OpenPull(fakegithub.PullSpec{Author: story.Maintainer, Head: "topic", Title: "Multiply"})
		say := func(text string) *fakegithub.Event { return pull.Comment(story.Maintainer, text).Event }
		b.want("reviewed", pull.Event)
		posted := []string{lastComment(pull.Issue).Body, pull.Reviews()[0].Body, lastReply(pull, 0)}
		for _, finding := range []string{inline, outside} {
			if times := strings.Count(strings.Join(posted, "\n"), finding); times != 1 {
				t.Errorf("%q is posted %d times: %q", finding, times, posted)
			}
		}

		rebased := b.GitHub.EventsOf(func() {
			base := b.Repo.Commit(story.Maintainer, "main", "Move on", fakegithub.Files{"later.txt": "1\n"})
			b.Repo.Push(fakegithub.Change{Author: story.Maintainer, Branch: "topic", From: base, Files: fakegithub.Files{"mul.sh": story.Fixed}})
		})
		b.want("ignored", rebased[slices.IndexFunc(rebased, func(e *fakegithub.Event) bool { return e.Name == "pull_request" })])
		if len(pull.Comments()) != 1 || len(pull.Reviews()) != 1 {
			t.Error("a rebase was commented on")
		}

		pull.FailCI("##[group]Run sh --version\n##[endgroup]\nshell version 5\n" + failedStep("make test", "FAIL: 2 times 3 is 5"))
		b.Repo.Report("topic", fakegithub.Check{Name: "coverage", Conclusion: "failure", Summary: "mul.sh is not covered"})
		b.Repo.Report("topic", fakegithub.Check{Name: "ci/other", Conclusion: "failure", Summary: "Your tests failed", Status: true})
		b.Repo.Report("topic", fakegithub.Check{Name: "licences", Conclusion: "success"})
		b.want("updated", say("/resolver CI is red, so fix your findings"))
		story.Holds(t, b.seen(), inline, outside, "FAIL: 2 times 3 is 5", "mul.sh is not covered", "Your tests failed", "3\tshell version 5")
		story.Lacks(t, b.seen(), "licences")
		if story.Holds(t, lastReply(pull, 0), "**Fixed** in "+b.Repo.SHA("topic")); !pull.Threads()[0].Resolved {
			t.Error("the finding is still open")
		}

		pull.Review(story.Maintainer, fakegithub.Commented, "", fakegithub.Note{Path: "mul.sh", Line: 1, Body: "Why only integers?"})
		b.want("answered", say("/resolver"))
		if reply := lastReply(pull, 1); !strings.HasPrefix(reply, "The shell has no other kind.") {
			t.Error(reply)
		}
		story.Holds(t, lastComment(pull.Issue).Body, "1 answered")
		story.Lacks(t, lastComment(pull.Issue).Body, "The shell has no other kind.")

		head, base := b.Repo.SHA("topic"), b.Repo.Commit(story.Maintainer, "main", "Move on again", fakegithub.Files{"later.txt": "2\n"})
		b.want("updated", say("/resolver rename this, and update the branch"))
		story.Holds(t, b.seen(), "only of your own pull request")
		files, merge := b.Repo.Files("topic"), b.Repo.Log("topic")[0]
		if !slices.Equal(merge.Parents, []string{head, base}) || files["later.txt"] != "2\n" || files["mul.sh"] != multiplied || b.Repo.Pull(pull.Number).Title != "Multiply" {
			t.Error(merge, files)
		}
	})
}

func TestTheBotChangesItsOwnTitleAndDescription(t *testing.T) {
	script := append(story.Fix(),
		answering("fixed", "Renamed.", arguments{"title": "Add properly"}),
		answering("fixed", "Renamed.", arguments{"pull_title": "Add properly", "description": "A minus stood for the plus."}),
		finishWith(arguments{"summary": "The title needs a type.", "pull_title": "fix: add properly"}))
	throughBoth(t, nil, script, func(t *testing.T, b bot) {
		b.want("opened", b.Label())
		pull := b.Repo.Pulls()[0]
		pull.Edit(story.Maintainer, strings.ReplaceAll(strings.Replace(pull.Body, "It adds now.", "It adds now.\n\nShip it on Monday.", 1), "\n", "\r\n"))
		pull.Review(story.Maintainer, fakegithub.Commented, "", fakegithub.Note{Path: "add.sh", Line: 1, Body: "Title and description say too little."})
		b.GitHub.Advance(2 * time.Second)
		b.want("updated", pull.Comment(story.Maintainer, "/resolver").Event)
		story.Holds(t, b.seen(), "called fixed, but there is no change")
		now := b.Repo.Pull(pull.Number)
		story.Holds(t, now.Body, "Closes #1.\n\nA minus stood for the plus.\n\nShip it on Monday.\n\n<!-- resolver proof -->")
		story.Lacks(t, now.Body, "It adds now.")
		if story.Holds(t, lastReply(pull, 0), "**Fixed** in the title and the description."); now.Title != "Add properly" || !pull.Threads()[0].Resolved {
			t.Error(now.Title)
		}

		b.want("updated", pull.FailCI(failedStep("lint-title", "Error: the title has no type")).Event)
		story.Holds(t, b.seen(), "# Add properly", "the title has no type")
		story.Holds(t, lastComment(pull.Issue).Body, "The title is now `fix: add properly`.")
		if now := b.Repo.Pull(pull.Number); now.Title != "fix: add properly" || now.HeadSHA != pull.HeadSHA {
			t.Error(now.Title, now.HeadSHA)
		}
	})
}

func TestADependencyUpdateIsRepairedOnlyWhenAWriterAsks(t *testing.T) {
	const branch, mended = "dependabot/shell/add-2", "echo $(($1 + $2 + 0))\n"
	script := []llmtest.Step{
		story.Write("add.sh", mended), finishWith(arguments{"summary": "The new version added one.", "test_command": "sh check.sh"}),
	}
	throughBoth(t, map[string]string{"trusted-bots": "dependabot", "auto-review": "true"}, script, func(t *testing.T, b bot) {
		b.Repo.Commit("dependabot[bot]", branch, "Bump add", fakegithub.Files{"add.sh": "echo $(($1 + $2 + 1))\n"})
		pull := b.Repo.OpenPull(fakegithub.PullSpec{Author: "dependabot[bot]", Head: branch, Title: "Bump add"})
		b.want("ignored", pull.Event)
		b.want("ignored", pull.FailCI(failedStep("sh check.sh", "not ok 1 - zero")).Event)
		b.want("ignored", pull.AddLabel("dependabot[bot]", "fix-me"))
		b.want("ignored", pull.Comment(story.Reporter, "/resolver").Event)
		b.want("updated", pull.Comment(story.Maintainer, "/resolver").Event)
		story.Holds(t, b.seen(), "not ok 1 - zero")
		story.Holds(t, lastComment(pull.Issue).Body, "**Proven")
		if got := b.Repo.Files(branch)["add.sh"]; got != mended {
			t.Error(got)
		}
	})
}
