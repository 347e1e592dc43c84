// Package steer finds the comments with which writers steer a run that is under way.
package steer

import (
	"context"
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// Forge is what steering reads from GitHub.
type Forge interface {
	PollComments(ctx context.Context, number int, poll github.Poll) ([]github.Comment, github.Poll, error)
	CanWriteNow(ctx context.Context, login string) (bool, error)
	Issue(ctx context.Context, number int) (github.Issue, error)
}

// Watch follows the conversation of one issue or pull request.
type Watch struct {
	request trigger.Trigger
	// claimed reports whether a comment is some run's request already, or has steered one.
	claimed func(comment int64) bool

	poll   github.Poll
	judged map[int64]bool
	rules  *trigger.Rules
	// stopping is set by a request to stop. What is asked after that is meant for the next run.
	stopping bool
}

// ReadRules reads what the bot answers to.
type ReadRules func() (trigger.Rules, error)

// NewWatch starts at the time of the request.
func NewWatch(request trigger.Trigger, claimed func(comment int64) bool) *Watch {
	poll := github.Poll{Since: request.At}
	return &Watch{request: request, claimed: claimed, poll: poll, judged: map[int64]bool{}}
}

// Look returns the steering that is new since the last look. With an error it
// returns what it has found so far, and the next look takes up the rest. It
// reads the rules once, when a person first comments.
func (w *Watch) Look(ctx context.Context, forge Forge, rules ReadRules) (found []record.Steering, err error) {
	comments, next, err := forge.PollComments(ctx, w.request.Number, w.poll)
	if err != nil {
		return nil, err
	}
	for _, comment := range comments {
		if w.judged[comment.ID] {
			continue
		}
		steers, err := w.steers(ctx, forge, rules, comment)
		if err != nil {
			return found, err
		}
		w.judged[comment.ID] = true
		if steers {
			found = append(found, record.Steering{
				Comment: comment.ID, Author: comment.Author.Login, URL: comment.URL, Text: markdown.Visible(comment.Body),
			})
		}
	}
	w.poll = next
	return found, nil
}

// steers parses no text of someone without write access.
func (w *Watch) steers(ctx context.Context, forge Forge, readRules ReadRules, comment github.Comment) (bool, error) {
	if w.stopping || comment.Author.Bot || comment.CreatedAt.Before(w.request.At) || w.claimed(comment.ID) {
		return false, nil
	}
	if w.rules == nil {
		rules, err := readRules()
		if err != nil {
			return false, err
		}
		w.rules = &rules
	}
	if !w.rules.MayCommand(comment.Body) {
		return false, nil
	}
	writes, err := forge.CanWriteNow(ctx, comment.Author.Login)
	if !writes {
		return false, err
	}
	w.stopping = w.rules.Stops(comment.Body)
	if !w.rules.Steers(comment.Body, w.request.IsPullRequest) {
		return false, nil
	}
	// A poll's times cannot show an edit within the comment's first second.
	issue, err := forge.Issue(ctx, w.request.Number)
	return slices.ContainsFunc(issue.Comments, func(now github.Comment) bool {
		return now.ID == comment.ID && now.EditedAt.IsZero() && !now.Hidden
	}), err
}
