package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

const (
	skipCI = "[skip ci]"
	// unfinishedMerge is said of work that may still hold conflict markers. Only
	// the same merge can go on from it.
	unfinishedMerge = "Unfinished merge"
)

// unfinishedTrailer marks a commit that later work replaces. It names the tree,
// so a commit that a person has amended no longer counts as the bot's.
func unfinishedTrailer(tree string) string { return "Resolver-Unfinished: " + tree }

// IsUnfinished reports whether later work replaces a commit.
func IsUnfinished(commit git.Commit) bool {
	marked := strings.HasSuffix(strings.TrimSpace(commit.Message), unfinishedTrailer(commit.Tree))
	return marked && len(commit.Parents) > 0
}

// IsUnfinishedMerge reports whether a commit may still hold conflict markers.
func IsUnfinishedMerge(commit git.Commit) bool {
	marked := strings.Contains(strings.ToLower(commit.Message), strings.ToLower(unfinishedMerge)+" on #")
	return marked && len(commit.Parents) > 1
}

func (p Publisher) holdsUnfinished(branch record.Branch) bool {
	commit, err := p.Git.Commit(branch.Head)
	return err == nil && IsUnfinished(commit)
}

func (p Publisher) unfinishedMessage(task record.Task, tree string) string {
	subject := "Unfinished work"
	if task.Updating {
		subject = unfinishedMerge
	}
	return fmt.Sprintf("%s on %s %s\n\n%s%s", subject, workedOn(p.Number), skipCI, p.signOff(), unfinishedTrailer(tree))
}

// workedOn names an issue or pull request. A workflow's prompt has no number.
func workedOn(number int) string {
	if number == 0 {
		return "a workflow's task"
	}
	return fmt.Sprintf("#%d", number)
}

// SaveUnfinished pushes work that must not count as delivered, in a commit that
// CI skips and that later work replaces. It completes the outcome.
func (p Publisher) SaveUnfinished(ctx context.Context, work Work, outcome record.Outcome) (record.Outcome, error) {
	outcome.Proof = work.Verdict()
	branch, err := p.pushUnfinished(ctx, work)
	if err != nil {
		return p.failed(ctx, work, outcome, err)
	}
	if branch == "" {
		return outcome, nil
	}
	return p.onBranch(outcome, work.Task, branch), nil
}

// SaveFailing keeps a change that fails its tests off the pull request.
func (p Publisher) SaveFailing(ctx context.Context, work Work) (record.Outcome, error) {
	const reason = "the change fails its tests, so the pull request was left as it is"
	outcome, err := p.SaveUnfinished(ctx, work, record.Outcome{Kind: record.Pushed, Reason: reason})
	if outcome.Branch == "" {
		outcome.Kind = record.Failed
	}
	return outcome, err
}

// SaveIfEnded looks at the issue or pull request once more before delivery. If it
// is no longer open, or cannot be read, the work is saved and there is an outcome.
func (p Publisher) SaveIfEnded(ctx context.Context, work Work) (*record.Outcome, error) {
	number := cmp.Or(work.Task.Pull, p.Number)
	if number == 0 {
		return nil, nil
	}
	ended, err := p.Ended(ctx, number)
	if err != nil {
		outcome, saving := p.SaveUnfinished(ctx, work, record.Outcome{Kind: record.Failed, Reason: err.Error()})
		return &outcome, errors.Join(err, saving)
	}
	if ended == "" {
		return nil, nil
	}
	outcome, err := p.SaveUnfinished(ctx, work, record.Outcome{
		Kind: record.Stopped, Closed: true, Reason: ended + ", so nothing was delivered", Message: work.Summary,
	})
	return &outcome, err
}

// pushUnfinished returns the branch that has the work, or "" if there is no work or no branch.
func (p Publisher) pushUnfinished(ctx context.Context, work Work) (string, error) {
	if !work.Collected() || work.Tree == p.Git.TreeOf(work.Task.Parent) {
		return "", nil
	}
	branch := work.Task.Unfinished
	if branch.Name == "" {
		record.Tell(p.Log, PatchPlace(p.RunID, p.LogURL))
		return "", nil
	}
	for pushes := 1; ; pushes++ {
		parents := work.Task.Parents()
		if branch.Head != "" && branch.Name != work.Task.Target.Name && !p.holdsUnfinished(branch) {
			parents = append(parents, branch.Head) // it has a person's commit
		}
		_, err := p.push(ctx, work.Task, branch, work.Tree, p.unfinishedMessage(work.Task, work.Tree), parents)
		_, again := errors.AsType[*git.MovedError](err)
		if again {
			branch = p.SpareBranch(branch)
		} else {
			work, again = p.avoidWorkflows(ctx, work, err)
		}
		if !again || pushes == maxPushes {
			return branch.Name, err
		}
	}
}

// SpareBranch returns one that nobody else can be using. Its rules are taken to be those of the usual one.
func (p Publisher) SpareBranch(usual record.Branch) record.Branch {
	if p.Number == 0 {
		return record.Branch{Name: string(p.Names()) + "task-" + p.RunID, Rules: usual.Rules}
	}
	return record.Branch{Name: p.Names().Issue(p.Number, 1) + "-" + p.RunID, Rules: usual.Rules}
}

// DropUnfinished deletes unfinished work that has now been delivered.
func (p Publisher) DropUnfinished(ctx context.Context, task record.Task) {
	branch := task.Unfinished
	if !task.HasPull() || !p.holdsUnfinished(branch) {
		return
	}
	err := p.Writer.Do(ctx, func(*github.Client) error { return p.Git.DeleteBranch(ctx, branch.Name, branch.Head) })
	if err != nil {
		record.Tellf(p.Log, "%s is no longer needed, but could not be deleted.", record.Code(branch.Name))
	}
}
