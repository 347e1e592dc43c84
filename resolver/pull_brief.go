package resolver

import (
	"cmp"
	"context"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/github"
)

const maxClosedIssues, maxUnshownFiles = 5, 200

// briefing gathers what the first message of every job on a pull request holds.
// The diff, of at most diffBytes, is from the tree or commit from.
func (j *pullJob) briefing(ctx context.Context, r *run, from string, diffBytes int) (briefing.Pull, []llm.Image, error) {
	facts, images, err := r.briefing(ctx)
	if err != nil {
		return briefing.Pull{}, nil, err
	}
	pull := briefing.Pull{Facts: facts, Head: r.task.Before, MergeBase: r.task.MergeBase}
	var closed []github.Issue
	for _, number := range j.closes(r.names()) {
		issue, markers, _, err := r.approvedIssue(ctx, number)
		if err != nil {
			r.notice("Issue #%d could not be read: %s", number, plain(err.Error()))
			continue
		}
		closed = append(closed, issue)
		if facts.Note == "" {
			pull.Note = cmp.Or(lastNote(markers), pull.Note)
		}
	}
	pull.SetClosed(closed, r.contextTokens())
	diff, err := r.git.Diff(ctx, from, pull.Head, checkout.DiffOptions{MaxBytes: diffBytes, Attributes: r.task.Trusted})
	pull.Diff = diff.Text(maxUnshownFiles)
	return pull, images, err
}

// closes also goes by the branch's name, since GitHub links no issue to a pull
// request whose base is not the default branch.
func (j *pullJob) closes(names names) []int {
	if number, _, ok := names.issueOf(j.pull.Head); ok && !j.pull.Fork && len(j.pull.ClosingIssues) == 0 {
		return []int{number}
	}
	return j.pull.ClosingIssues[:min(len(j.pull.ClosingIssues), maxClosedIssues)]
}

// pullDiff is the diff that GitHub shows, which decides where comments may go.
func (r *run) pullDiff(ctx context.Context) (checkout.Diff, error) {
	return r.git.Diff(ctx, r.task.MergeBase, r.task.Before, checkout.DiffOptions{MaxBytes: 1})
}
