package pull

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

// Edit is the part of a finish that changes the pull request's own words.
type Edit struct {
	PullTitle   string `json:"pull_title,omitempty" jsonschema:"a new title for the pull request"`
	Description string `json:"description,omitempty" jsonschema:"replaces your part of its description"`
}

func (e Edit) title() string { return markdown.Title(e.PullTitle, markdown.Options{}) }

// Parts names what the edit changes, as in "the title", or is empty.
func (e Edit) Parts() string {
	var parts []string
	if e.title() != "" {
		parts = append(parts, "the title")
	}
	if strings.TrimSpace(e.Description) != "" {
		parts = append(parts, "the description")
	}
	return strings.Join(parts, " and ")
}

// Decode reads the arguments of a finish, if the model made one.
func Decode(work publish.Work, finish any) error {
	if work.Arguments == nil {
		return nil
	}
	return json.Unmarshal(work.Arguments, finish)
}

// CheckEdit tells the model why an edit will not do.
func (p Pull) CheckEdit(scope job.Scope, edit Edit) error {
	switch {
	case edit.Parts() == "":
	case !p.IsOwn(string(scope.Settings.BranchPrefix)):
		return errors.New("you can change the title and description only of your own pull request: " +
			"leave them out, and offer the words in your answer")
	case edit.title() == p.About.Issue.Title && !p.Request.Resumed:
		return errors.New("pull_title is the title that it has now: leave it out, or give another")
	}
	return nil
}

// Apply makes an edit once the rest of the work has been delivered, and has the outcome say so.
func (p Pull) Apply(ctx context.Context, scope job.Scope, edit Edit, outcome record.Outcome) (record.Outcome, error) {
	if edit.Parts() == "" || outcome.Kind != record.Updated && outcome.Kind != record.Answered {
		return outcome, nil
	}
	change := github.PullEdit{Title: edit.title()}
	if strings.TrimSpace(edit.Description) != "" {
		change.Body = func(current github.Post) string {
			return report.Rewrite(current.Body, edit.Description, versions(current, p.About.Self))
		}
	}
	err := scope.Publisher.Writer.Do(ctx, func(client *github.Client) error {
		return client.EditPullRequest(ctx, p.Number, change)
	})
	switch {
	case interrupt.HandedOver(ctx, err):
		return outcome, interrupt.ErrHandedOver
	case err != nil:
		outcome.Kind, outcome.Message = record.Failed, "" // the model's summary says that it was done
		return outcome.Adding(edit.Parts() + " could not be changed: " + err.Error()), err
	}
	outcome.Kind = record.Updated
	if change.Title != "" {
		outcome = outcome.Adding("the title is now " + record.Code(change.Title))
	}
	if change.Body != nil {
		outcome = outcome.Adding("the bot's part of the description was rewritten")
	}
	return p.Named(outcome), nil
}

// versions lists what is known of a description's past.
func versions(post github.Post, self github.Identity) []report.Version {
	if post.EditedAt.IsZero() {
		return []report.Version{{Text: post.Body, Own: true}}
	}
	var all []report.Version
	for i, revision := range post.Revisions {
		// After a gap in the history, what is new in a version may be anyone's.
		follows := i == 0 && !revision.At.After(post.CreatedAt) || i > 0 && !post.Revisions[i-1].Deleted
		// With a personal token, any edit may be its owner's.
		own := follows && self.Is(revision.Editor) && (i == 0 || self.IsBot())
		all = append(all, report.Version{Text: revision.Body, Own: own})
	}
	return all
}
