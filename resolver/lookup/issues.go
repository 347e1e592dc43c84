package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/job/pull"
	"github.com/issueresolver/issue-resolver/resolver/threads"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

const maxPreview = 200

func (r reader) search(ctx context.Context, words string) (string, error) {
	found, err := r.forge.Search(ctx, words, r.at)
	if err == nil {
		found, err = r.readable(ctx, found...)
	}
	var fitted []briefing.Issue
	for _, issue := range found {
		shown := briefing.Fit(issue, r.budget)
		shown.Body = text.Line(shown.Body, maxPreview)
		fitted = append(fitted, shown)
	}
	return prompts.Render("lookup/found", fitted), err
}

func (r reader) issue(ctx context.Context, number int) (string, error) {
	subject, err := job.ReadSubject(ctx, r.forge, job.Request{Trigger: trigger.Trigger{At: r.at}}, number)
	if err != nil {
		return "", err
	}
	readable, err := r.readable(ctx, subject.Issue)
	switch {
	case err != nil:
		return "", err
	case subject.Issue.CreatedAt.After(r.at):
		return "", errNone
	case len(readable) == 0:
		return "", errStrangers
	case !subject.Issue.IsPullRequest:
		return prompts.Render("task/issue", briefing.Fit(readable[0], r.budget*3/4)), nil
	}
	subject.Issue = readable[0]
	return r.pull(ctx, subject)
}

// pull gives about a quarter of the answer each to the conversation and the reviews, and the rest to the diff.
func (r reader) pull(ctx context.Context, subject job.Subject) (string, error) {
	number := subject.Issue.Number
	about, err := r.forge.PullRequest(ctx, number)
	if err != nil {
		return "", err
	}
	discussion, err := r.forge.Discussion(ctx, number)
	if err != nil {
		return "", err
	}
	who := threads.Participants{Self: subject.Self}
	if who.Writers, err = r.forge.Writers(ctx, pull.Speakers(discussion)); err != nil {
		return "", err
	}
	var facts briefing.Pull
	facts.Issue = briefing.Fit(subject.Issue, r.budget/4)
	facts.SetDiscussion(r.approved(discussion, who), r.budget/4, who.Label)
	if err := r.addHead(ctx, &facts, about); err != nil {
		facts.AddUnread([]github.Unread{{What: "its diff and its checks", Why: err.Error()}})
	}
	return prompts.Render("lookup/pull", map[string]any{"Pull": facts, "Merged": about.Merged}), nil
}

func (r reader) approved(discussion github.Discussion, who threads.Participants) (approved github.Discussion) {
	approved.Threads, _ = who.AsOf(discussion.Threads, r.strangersUntil())
	for i := range approved.Threads {
		approved.Threads[i].Hunk = ""
	}
	for _, review := range discussion.Reviews {
		kept, _ := github.CommentsAsOf([]github.Comment{review.Comment}, r.strangersUntil(), who.Writers)
		for _, comment := range kept {
			approved.Reviews = append(approved.Reviews, github.Review{Comment: comment})
		}
	}
	return approved
}

// addHead adds the diff and the failing checks. Of a fork that is not merged, it takes the head as it was.
func (r reader) addHead(ctx context.Context, facts *briefing.Pull, about github.PullRequest) (err error) {
	facts.Head = about.HeadSHA
	if about.Fork && !about.Merged {
		if r.onlyWriters {
			return errStrangers
		}
		facts.Head, err = r.forge.HeadAt(ctx, about, r.at)
		if facts.Head == "" {
			return cmp.Or(err, errForkUnknown)
		}
	}
	compared, err := r.forge.Compare(ctx, about.BaseSHA, facts.Head)
	if err != nil {
		return err
	}
	var parts []string
	for _, file := range compared.Files {
		parts = append(parts, briefing.Clean(fmt.Sprintf("=== %s (%s)\n%s", file.Path, file.Status, file.Patch)))
	}
	facts.Diff = text.Start(strings.Join(text.Share(parts, r.budget/3, maxPreview), "\n"), r.budget/3)
	failed, unread := r.forge.FailingChecks(ctx, facts.Head, r.at)
	facts.NameJobs(failed)
	facts.AddUnread(unread)
	return nil
}

var errForkUnknown = errors.New("what the fork held at the time of the request is not known")
