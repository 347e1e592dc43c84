package resolver_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/threads"
)

func TestAPushThatMustFailIsFoundBeforeTheFirstModelCall(t *testing.T) {
	t.Parallel()
	rule := func(rule fakegithub.Rule) func(*story.Story) { return func(s *story.Story) { s.Repo.AddRule(rule) } }
	branch := func(name string) func(*story.Story) {
		return func(s *story.Story) { s.Repo.Commit(story.Maintainer, name, "Mine", fakegithub.Files{"x": "x"}) }
	}
	for want, arrange := range map[string]func(*story.Story){
		"the branch resolver: set branch-prefix":       branch("resolver"),
		"the branch resolver/issue-1/a":                branch("resolver/issue-1/a"),
		`must start with "bot/": set branch-prefix`:    rule(fakegithub.Rule{Type: "branch_name_pattern", Operator: "starts_with", Pattern: "bot/"}),
		"restricts creating it":                        rule(fakegithub.Rule{Type: "creation"}),
		`must match "^AB-\d+": give the issue a title`: rule(fakegithub.Rule{Type: "commit_message_pattern", Operator: "regex", Pattern: `^AB-\d+`}),
		"could not save unfinished work":               rule(fakegithub.Rule{Type: "commit_message_pattern", Operator: "contains", Pattern: "skip ci", Negate: true}),
		`must end with "@acme.example"`:                rule(fakegithub.Rule{Type: "commit_author_email_pattern", Operator: "ends_with", Pattern: "@acme.example"}),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			arrange(s)
			wantSettingError(t, s.Run(s.Label()), want)
		})
	}
}

func TestARuleThatTheBotMayBypassStopsNothing(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Repo.AddRule(fakegithub.Rule{Type: "creation", Bypass: []string{fakegithub.ActionsBot}})
	s.Run(s.Label(), story.Fix()...).Want(record.Opened)
}

func TestTheBranchPrefixHoldsForFixesReviewsAndRepairs(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{".github/resolver.yml": "check: sh check.sh\nbranch-prefix: bot\n"})
	s.Repo.Commit(story.Maintainer, "resolver", "Mine", fakegithub.Files{"x": "x"})
	pull := botsPull(s)
	if pull.Head != "bot/issue-1" {
		t.Fatal(pull.Head)
	}
	s.Run(pull.Review(story.Maintainer, fakegithub.RequestChanges, "Document it.").Event, story.Write("README", "a\n"), story.Finish("Done.")).Want(record.Updated)
	s.Run(s.Repo.Pulls()[0].FailCI("boom").Event, story.Write("README", "b\n"), story.Finish("Done.")).Want(record.Updated)
}

func TestABranchInTheWayOfUnfinishedWorkDoesNotStopAReview(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Repo.Commit(story.Maintainer, "resolver", "Mine", fakegithub.Files{"x": "x"})
	pull := personsPull(s)
	run := s.Run(command(pull, "/resolver fix it"), multiply, story.Finish("Done.")).Want(record.Updated)
	story.Holds(t, run.Summary(pull.Issue), "Unfinished work cannot be saved", "branch-prefix")
}

func TestCommitsKeepToTheRulesAlsoWhenUnfinished(t *testing.T) {
	t.Parallel()
	for pattern, want := range map[string][2]string{
		`^(fix|chore)(\(.+\))?: [a-z]`: {"chore: unfinished work on #1", "fix: "},
		`^AB-\d+ `:                     {"AB-7 add subtracts\n", "AB-7 add subtracts\n"},
	} {
		t.Run(pattern, func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			s.Issue = s.Repo.OpenIssue(story.Reporter, "AB-7 add subtracts", "It does.")
			want[0] = strings.Replace(want[0], "#1", fmt.Sprint("#", s.Issue.Number), 1)
			s.Repo.AddRule(fakegithub.Rule{Type: "commit_message_pattern", Operator: "regex", Pattern: pattern})
			s.Repo.AddRule(fakegithub.Rule{Type: "non_fast_forward"})
			ask := llmtest.Call("finish", map[string]string{"summary": "", "question": "Really?"})
			s.Run(s.Label(), story.Write("README", "a\n"), ask).Want(record.Asked)
			run := s.Run(s.Say("/resolver"), story.Fix()...).Want(record.Opened)
			commits := s.Repo.Log("main.." + run.Branch)
			if len(commits) != 2 || !strings.HasPrefix(commits[1].Message, want[0]) || !strings.HasPrefix(commits[0].Message, want[1]) {
				t.Errorf("%+v", commits)
			}
		})
	}
}

func TestAnAllowedWorkflowThatTheTokenMayNotPush(t *testing.T) {
	t.Parallel()
	const workflow = ".github/workflows/ci.yml"
	begin := func(t *testing.T) *story.Story {
		s := story.New(t)
		s.Set("protected-paths", "!.github/workflows/**")
		return s
	}
	steps := fixAfter(story.Write(workflow, "on: push\n"))
	for name, connect := range map[string]func(*story.Story){
		"the Actions token": func(*story.Story) {},
		"a person's token": func(s *story.Story) {
			s.Connect(github.Options{Token: s.GitHub.UserTokenWithoutWorkflows(story.Maintainer)})
		},
		"an App": connectApp,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := begin(t)
			connect(s)
			run := s.Run(s.Label(), steps...).Want(record.Opened)
			story.Holds(t, run.Seen(), "Refused and not run")
			story.Holds(t, run.Summary(s.Issue), "stays protected", "use an App or a token with that permission")
		})
	}
	t.Run("a token that does not tell", func(t *testing.T) {
		t.Parallel()
		s := begin(t)
		s.Connect(github.Options{Token: s.GitHub.UserTokenWithoutWorkflows(story.Maintainer)})
		s.GitHub.Inject(fakegithub.Fault{On: `GET /user$`, Nth: 2, Status: 403})
		run := s.Run(s.Label(), steps...).Want(record.Opened)
		wantFiles(t, s, issueBranch, fixedFile)
		story.Holds(t, s.Repo.Pulls()[0].Body, workflow+"`: the token may not change workflows")
		if report.Summarize(run.Log.Since(0)).Proof.Tree != s.Repo.TreeSHA(issueBranch) {
			t.Error("the pushed tree was not proven")
		}
	})
	t.Run("a token that may", func(t *testing.T) {
		t.Parallel()
		s := begin(t)
		s.Connect(github.Options{Token: s.GitHub.UserToken(story.Maintainer)})
		s.Run(s.Label(), steps...).Want(record.Opened)
		wantFile(t, s, issueBranch, workflow, "on: push\n")
	})
}

func connectApp(s *story.Story) {
	app := s.GitHub.NewApp("fixer")
	app.Install("acme")
	s.Connect(github.Options{AppID: fmt.Sprint(app.ID), PrivateKey: app.PrivateKey})
}

func TestWhatPushProtectionBlocksIsPublishedNowhere(t *testing.T) {
	t.Parallel()
	const secret = "tok_4f9d2c81b7a6"
	s := story.New(t)
	s.Repo.BlockSecret(secret)
	pull := personsPull(s)
	thread := remark(pull, story.Maintainer, 2, "This adds.")
	finish := llmtest.Call("finish", map[string]any{"summary": "It uses " + secret, "threads": []threads.Answer{answer(thread, threads.Fixed, secret)}})
	// There are more files than GitHub names at once.
	run := s.Run(command(pull, "/resolver"), multiply, story.Bash("for n in 1 2 3 4 5 6 7; do echo "+secret+" > key$n; done"), finish).Want(record.Failed)

	summary := run.Summary(pull.Issue)
	story.Holds(t, summary, "push protection found a secret", "`key1`", "`key7`", "unblock-secret")
	marker, _ := record.ReadMarker(summary)
	patch, _ := os.ReadFile(s.Folder.PatchPath(run.ID))
	story.Holds(t, string(patch), "mul.sh")
	story.Lacks(t, fmt.Sprint(summary, marker, run.Outcome, string(patch), s.Repo.Files("resolver/pr-2")), secret)
	wantReplies(t, pull, 0)
	wantFile(t, s, "resolver/pr-2", "mul.sh", multiplied)
	if reviews := pull.Reviews(); len(reviews) != 1 {
		t.Errorf("the change was offered: %+v", reviews)
	}
}

func TestAMergeThatCannotBePushedIsNotPaidFor(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := conflictingPull(s)
	s.Repo.AddRule(fakegithub.Rule{Type: "update", Branches: topic})
	wantSettingError(t, s.Run(command(pull, "/resolver")), "a ruleset restricts updating it")
}
