package review

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

const errNothingNew trigger.Ignored = "the pull request has nothing new since the last review"

// unasked reports whether only auto-review wants the review.
func (j Job) unasked() bool {
	return j.Request.Trigger.Cause == trigger.AutoReview && j.Asked.Instruction == ""
}

// nothingIsNew reports whether the head changes just what the last reviewed one
// did, as after a rebase or a merge of the base. It asks GitHub and not git,
// because by the time of the fetch the run has shown itself in a comment.
func (j Job) nothingIsNew(ctx context.Context, forge Forge) bool {
	last, head := j.lastReviewed(), j.HeadSHA
	if head == last {
		head = cmp.Or(j.Request.Trigger.HeadSHA, head) // the API may not know of the push yet
	}
	if last == "" || last == head {
		return last != ""
	}
	before, readBefore := forge.Compare(ctx, j.Base, last)
	now, readNow := forge.Compare(ctx, j.Base, head)
	whole := readBefore == nil && readNow == nil && !before.Cut && !now.Cut
	return whole && slices.EqualFunc(before.Files, now.Files, sameChange)
}

func sameChange(a, b github.ChangedFile) bool {
	if a.Path != b.Path || a.Status != b.Status {
		return false
	}
	return a.Blob == b.Blob || a.Patch != "" && slices.Equal(unplaced(a.Patch), unplaced(b.Patch))
}

// unplaced drops the line numbers, which the base's changes move.
func unplaced(patch string) []string {
	return slices.DeleteFunc(strings.Split(patch, "\n"), func(line string) bool { return strings.HasPrefix(line, "@@") })
}
