package address

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/issueresolver/issue-resolver/resolver/findings"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/git/diff"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/job/pull"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// More suggestions than maxSuggestions are easier to take as one patch.
const maxSuggestions, maxOfferedPatch = 30, 55_000

// offer posts a change that cannot be pushed as a review: suggestions where they
// fit the diff, and a patch for the other files. head says what the head is.
func (j Job) offer(ctx context.Context, scope job.Scope, work publish.Work, head string) (delivery, error) {
	publisher := scope.Publisher
	if work.Verdict() == proof.Failing {
		outcome, err := publisher.SaveFailing(ctx, work)
		return delivery{Outcome: outcome}, err
	}
	patchPlace := publish.PatchPlace(publisher.RunID, publisher.LogURL)
	review, form, err := offered(ctx, scope, work, patchPlace)
	if err != nil {
		return delivery{}, err
	}
	why := fmt.Sprintf("bot cannot push to %s, so the change is offered as %s", head, form)
	review.Body = strings.TrimSpace(fmt.Sprintf("The %s.\n\n%s", why, review.Body))
	review.CommitSHA = work.Task.Before
	review.Marker = markdown.MarkerPrefix + " offer=" + publisher.RunID + " -->"
	posted, err := publish.Do(ctx, publisher.Writer, func(client *github.Client) (github.PostedReview, error) {
		return client.PostReview(ctx, j.Number, review)
	})
	if err != nil {
		record.Tell(scope.Log, patchPlace)
		return delivery{}, err
	}
	if posted.InBody && len(review.Comments) > 0 {
		const byHand = "GitHub would not attach the suggestions to their lines, so they must be applied by hand. %s"
		record.Tellf(scope.Log, byHand, patchPlace)
	}
	publisher.DropUnfinished(ctx, work.Task)
	outcome := record.Outcome{Kind: record.Answered, Proof: work.Verdict(), Reason: "the " + why, Message: work.Summary}
	return delivery{Outcome: outcome, fix: fmt.Sprintf("**A fix is [offered](%s).**", posted.URL)}, nil
}

// offered returns the review's comments and text, and says what form the offer takes.
func offered(
	ctx context.Context, scope job.Scope, work publish.Work, patchPlace record.Notice,
) (review github.NewReview, form string, err error) {
	change, err := scope.Git.Compare(ctx, work.Task.Before, work.Tree)
	if err != nil {
		return review, "", err
	}
	if review.Comments, err = suggest(ctx, scope, work.Task, change); err != nil {
		return review, "", err
	}
	rest, err := scope.Git.Subset(ctx, change, func(file git.FileChange) bool {
		onFile := func(comment github.InlineComment) bool { return comment.Path == file.Path }
		return !slices.ContainsFunc(review.Comments, onFile)
	})
	if err != nil || rest.Empty() {
		return review, "suggestions", err
	}
	file, err := scope.Git.PatchFile(ctx, rest)
	if err != nil {
		return review, "", err
	}
	defer file.Close()
	patch, err := io.ReadAll(io.LimitReader(file, maxOfferedPatch+1))
	block := markdown.Block("diff", string(patch))
	if len(block) > maxOfferedPatch || !utf8.Valid(patch) || !strings.Contains(block, string(patch)) {
		// A comment cannot hold it byte for byte.
		return github.NewReview{Body: string(patchPlace)}, "a patch file", err
	}
	review.Body = "For `git apply`:\n\n" + block
	if len(review.Comments) > 0 {
		return review, "suggestions, and a patch for the other files", err
	}
	return review, "a patch", err
}

// suggest returns the suggestions that make up whole files of a change.
func suggest(
	ctx context.Context, scope job.Scope, task record.Task, change git.Change,
) (comments []github.InlineComment, err error) {
	shown, err := pull.ShownDiff(ctx, scope, task)
	if err != nil {
		return nil, err
	}
	suggestions, _, err := diff.Suggestions(ctx, scope.Git, change, shown)
	for _, s := range suggestions {
		block, exact := findings.Suggest(s.Lines)
		if !exact || len(comments) == maxSuggestions {
			return nil, err
		}
		comments = append(comments, github.InlineComment{
			Path: s.Path, StartLine: s.First, Line: s.Last, Body: block + findings.CommentMarker,
		})
	}
	return comments, err
}
