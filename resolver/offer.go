package resolver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/findings"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

// More suggestions than maxSuggestions are easier to take as one patch.
const maxSuggestions, maxOfferedPatch = 30, 55_000

// offer posts a change that cannot be pushed as a review: suggestions where they
// fit the diff, and a patch for the other files. head says what the head is.
func (j *addressJob) offer(ctx context.Context, r *run, done *result, head string) (outcome Outcome, fix string, err error) {
	if done.proof.Verdict == proof.Failing {
		outcome, err = r.setAsideFailing(ctx, done)
		return outcome, "", err
	}
	review, form, err := r.offered(ctx, done.tree)
	if err != nil {
		return Outcome{}, "", err
	}
	why := fmt.Sprintf("the bot cannot push to %s, so the change is offered as %s", head, form)
	review.Body = strings.TrimSpace(fmt.Sprintf("T%s.\n\n%s", why[1:], review.Body))
	posted, err := r.writer.PostReview(ctx, j.pull.Number, review)
	if err != nil {
		r.noticePatch()
		return Outcome{}, "", err
	}
	if posted.InBody && len(review.Comments) > 0 {
		r.notice("GitHub would not attach the suggestions to their lines, so they must be applied by hand. %s", r.patchPlace())
	}
	r.dropAside(ctx)
	outcome = Outcome{Kind: report.Answered, Proof: done.proof.Verdict, Reason: why, Message: done.Summary}
	return outcome, fmt.Sprintf("**A fix is [offered](%s).**", posted.URL), nil
}

// offered also says what form the offer takes.
func (r *run) offered(ctx context.Context, tree string) (review github.NewReview, form string, err error) {
	review = github.NewReview{CommitSHA: r.task.Before, Marker: markdown.MarkerPrefix + " offer=" + r.ID + " -->"}
	change, err := r.git.Compare(ctx, r.task.Before, tree)
	if err != nil {
		return review, "", err
	}
	if review.Comments, err = r.suggest(ctx, change); err != nil {
		return review, "", err
	}
	rest, err := r.git.Subset(ctx, change, func(file checkout.FileChange) bool {
		return !slices.ContainsFunc(review.Comments, func(comment github.InlineComment) bool { return comment.Path == file.Path })
	})
	if err != nil || rest.Empty() {
		return review, "suggestions", err
	}
	patch, err := r.git.PatchFile(ctx, rest)
	block := markdown.Block("diff", string(patch))
	if len(block) > maxOfferedPatch || !utf8.Valid(patch) || !strings.Contains(block, string(patch)) {
		// A comment cannot hold it byte for byte.
		review.Comments, review.Body = nil, r.patchPlace()
		return review, "a patch file", err
	}
	review.Body = "For `git apply`:\n\n" + block
	if len(review.Comments) > 0 {
		return review, "suggestions, and a patch for the other files", err
	}
	return review, "a patch", err
}

// suggest returns the suggestions that make up whole files of a change.
func (r *run) suggest(ctx context.Context, change checkout.Change) (comments []github.InlineComment, err error) {
	diff, err := r.pullDiff(ctx)
	if err != nil {
		return nil, err
	}
	suggestions, _, err := r.git.Suggestions(ctx, change, diff)
	for _, s := range suggestions {
		block, exact := findings.Suggest(s.Lines)
		if !exact || len(comments) == maxSuggestions {
			return nil, err
		}
		comments = append(comments, github.InlineComment{Path: s.Path, StartLine: s.First, Line: s.Last, Body: block + findings.CommentMarker})
	}
	return comments, err
}
