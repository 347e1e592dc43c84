package resolver_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

func TestALabelledIssueBecomesAPullRequestAndARerunUpdatesIt(t *testing.T) {
	t.Parallel()
	more := fakegithub.Files{"AGENTS.md": "Use tabs.", ".github/PULL_REQUEST_TEMPLATE.md": "## Why"}
	s := story.New(t, more)
	s.Issue.Comment(story.Reporter, "Also with negative numbers.")

	first := s.Run(s.Label(), story.Fix()...).Want(record.Opened)
	pull := s.Repo.Pulls()[0]
	if diff := cmp.Diff(story.Files(more, fakegithub.Files{"add.sh": story.Fixed}), s.Repo.Files("resolver/issue-1")); diff != "" {
		t.Error(diff)
	}
	if len(pull.Closes()) != 1 || !slices.Equal(pull.Reviewers, []string{story.Maintainer}) || !pull.Draft {
		t.Errorf("%+v", pull)
	}
	story.Holds(t, first.Seen(), "Use tabs.", "## Why", "prints 0", "<file path=\"add.sh\">\necho", "Also with negative numbers.", "sh check.sh")
	story.Holds(t, first.Summary(s.Issue), "**Opened #2.**", "`add.sh`", "2 steps")

	pull.Rename(story.Maintainer, "My title")
	pull.Edit(story.Maintainer, "Mine first.\r\n"+pull.Body+"\r\nMine last.")
	second := s.Run(s.Say("/resolver and document it"), story.Write("README.md", "Adds.\n"), story.Finish("Documented.")).Want(record.Updated)
	story.Holds(t, second.Seen(), "and document it", "It adds now.", "earlier work on this issue, in: add.sh")
	pull = s.Repo.Pulls()[0]
	story.Holds(t, pull.Title+pull.Body, "My titleMine first.", "It adds now.\n\n**Update**\n\nDocumented.", s.Repo.TreeSHA(issueBranch), "Mine last.")
	story.Lacks(t, pull.Body, report.Summarize(first.Log.Since(0)).Proof.Tree)
	if pulls, commits := s.Repo.Pulls(), s.Repo.Log("main..resolver/issue-1"); len(pulls) != 1 || len(commits) != 2 {
		t.Errorf("%d pull requests, commits %+v", len(pulls), commits)
	}
}
