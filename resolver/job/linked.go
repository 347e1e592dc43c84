package job

import (
	"context"
	"slices"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

const maxNamedUnread = 5

// Links reads what posts refer to.
type Links interface {
	Linked(ctx context.Context, issue github.Issue, at time.Time, more ...github.Post) github.Linked
}

// WithLinked adds the subject to the facts, with all that it and more posts
// refer to, and returns their images. The run does without what cannot be read.
func WithLinked(
	ctx context.Context, forge Links, scope Scope, subject Subject, facts briefing.Facts, more ...github.Post,
) (briefing.Facts, []llm.Image) {
	linked := forge.Linked(ctx, subject.Issue, subject.AskedAt(), more...)
	for _, issues := range [][]github.Issue{linked.Parent, linked.SubIssues, linked.Issues} {
		for i := range issues {
			issues[i], _ = withoutStatus(issues[i], subject.Self, "")
		}
	}
	facts.SetIssues(subject.Issue, linked.Issues, scope.ContextTokens)
	facts.SetRelatives(linked.Parent, linked.SubIssues, scope.ContextTokens)
	shortened := facts.SetQuoted(linked.Quoted, scope.ContextTokens)
	NameUnread(scope, &facts, slices.Concat(linked.Unread, shortened)...)
	var images []llm.Image
	for _, image := range linked.Images {
		images = append(images, llm.Image{MediaType: image.MediaType, Data: image.Data})
	}
	return facts, images
}

// NameUnread tells both the model and the maintainer what was not read, in one line for each reason.
func NameUnread(scope Scope, facts *briefing.Facts, unread ...github.Unread) {
	for _, group := range facts.AddUnread(unread) {
		record.Tellf(scope.Log, "Not read: %s (%s).", markdown.Names(group.What, maxNamedUnread), record.Plain(group.Why))
	}
}
