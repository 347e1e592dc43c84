package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
)

// negotiateAbove is the size from which a push first asks what the server has.
// Once the base branch has moved on, git would otherwise send the whole tree.
const negotiateAbove = 2 << 20

// MovedError means that a branch is not where the pusher expected it.
type MovedError struct {
	Branch string
	Head   string // where it is now, already fetched; empty if it was deleted
}

func (e *MovedError) Error() string {
	if e.Head == "" {
		return fmt.Sprintf("the branch %s was deleted meanwhile", e.Branch)
	}
	return fmt.Sprintf("someone else pushed to %s meanwhile", e.Branch)
}

// Push uploads a commit's new LFS objects and sets a branch to the commit,
// provided that the branch is at expected (or absent, if that is empty). The
// commit need not descend from expected. Repeating a push that took effect
// succeeds. The typed errors are *MovedError and *RefusedError.
//
// A commit that was made through the API can be pushed too: it is fetched first.
func (r *Repository) Push(ctx context.Context, commit, branch, expected string) error {
	ref := BranchRef(branch)
	if err := r.checkRef(ctx, ref); err != nil {
		return err
	}
	if err := r.prepare(ctx, commit); err != nil {
		return err
	}
	push := r.command("push", "--porcelain", "--force-with-lease="+ref+":"+expected, "origin", commit+":"+ref)
	if expected == "" && sandbox.CacheSize(filepath.Join(r.dir, packFolder)) > negotiateAbove {
		push.settings = []setting{{"push.negotiate", "true"}}
	}
	output, err := r.remote.transfer(ctx, push)
	var failure *gitError
	if !errors.As(err, &failure) {
		return err
	}
	summary := rejection(output)
	switch {
	case summary == "":
		return err
	case transient(summary):
		return fmt.Errorf("%w: %s", errUnavailable, summary)
	case containsAny(summary, "stale info", "failed to update ref", "cannot lock ref",
		"incorrect old value", "reference already exists"):
		if moved, err := r.checkMoved(ctx, commit, branch, expected); moved || err != nil {
			return err
		}
	}
	reason := strings.TrimSpace(serverMessages(failure.stderr) + summary)
	return &RefusedError{Cause: classifyRefusal(reason), Reason: reason}
}

// DeleteBranch deletes a branch, provided that it is at expected.
func (r *Repository) DeleteBranch(ctx context.Context, branch, expected string) error {
	ref := BranchRef(branch)
	if err := r.checkRef(ctx, ref); err != nil {
		return err
	}
	_, err := r.remote.transfer(ctx, r.command("push", "--force-with-lease="+ref+":"+expected, "origin", ":"+ref))
	return err
}

// prepare gets both sides what a push of commit needs.
func (r *Repository) prepare(ctx context.Context, commit string) error {
	if _, own := r.objects.ownCommit(commit); own {
		return r.uploadCommitLFS(ctx, commit)
	}
	// A server takes a shallow history only if it is cut at a commit that is on a branch.
	const apiCommits = 4
	if _, err := r.fetch(ctx, apiCommits, []string{commit}); err != nil {
		return err
	}
	return r.objects.require(commit)
}

// checkMoved looks at a branch whose update failed. If it has moved, the error
// is a *MovedError, or nil when it was built on after an earlier push of commit.
func (r *Repository) checkMoved(ctx context.Context, commit, branch, expected string) (bool, error) {
	const recentCommits = 32
	found, err := r.fetch(ctx, recentCommits, []string{BranchRef(branch)})
	head := found[BranchRef(branch)]
	if err != nil || head == expected {
		return false, err
	}
	if head != "" {
		if _, err := r.git(ctx, "merge-base", "--is-ancestor", commit, head); !exitedWith(err, 1) {
			return true, err
		}
	}
	return true, &MovedError{Branch: branch, Head: head}
}

// rejection returns the summary of the rejected ref in `push --porcelain` output.
func rejection(output string) string {
	for line := range strings.Lines(output) {
		if fields := strings.SplitN(line, "\t", 3); len(fields) == 3 && fields[0] == "!" {
			return strings.TrimSpace(fields[2])
		}
	}
	return ""
}
