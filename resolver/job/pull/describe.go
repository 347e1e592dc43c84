package pull

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
)

// Describe makes the proof in the description of the bot's own pull request that
// of its new head, if there is one. The push stands if that fails, so the only
// error is a hand-over.
func (p Pull) Describe(ctx context.Context, scope job.Scope, work publish.Work, head string) error {
	described := p.IsOwn(string(scope.Settings.BranchPrefix)) && report.HasProof(p.About.Issue.Body)
	if head == "" || !described || p.Request.DryRun {
		return nil
	}
	err := p.replaceProof(ctx, scope, work, head)
	if interrupt.HandedOver(ctx, err) {
		return interrupt.ErrHandedOver
	}
	if err != nil && !errors.Is(err, github.ErrClosed) {
		record.Tellf(scope.Log, "The proof in the description is still of an earlier commit: %s", record.Plain(err.Error()))
	}
	return nil
}

// replaceProof tests the whole pull request. The run's own proof compares with
// the last head, and would excuse and hide all that was wrong with that.
func (p Pull) replaceProof(ctx context.Context, scope job.Scope, work publish.Work, head string) error {
	heads, err := scope.Heads(ctx, p.Base)
	if err != nil {
		return err
	}
	base, err := scope.Git.MergeBase(ctx, heads[p.Base], head)
	if err != nil {
		return err
	}
	change, err := scope.Git.Compare(ctx, base, head)
	if err != nil {
		return err
	}
	carried := report.ReadCarried(p.About.Issue.Body)
	run := report.Summarize(scope.Log.Since(0))
	run.Change.HeldBack = stillHeldBack(run.Change.HeldBack, carried.HeldBack, change.Paths())
	if held := run.Change.HeldBack; len(held) > 0 {
		if err := record.Append(scope.Log, record.PullHeldBack(held)); err != nil {
			return err
		}
	}
	description := report.Description{Commit: head, TestCommand: cmp.Or(work.TestCommand, carried.TestCommand)}
	run.Proof, err = work.Attempt.ProvePull(ctx, base, change.Tree, description.TestCommand)
	if err == nil && work.TestCommand == "" && findsNoTest(run.Proof.Problem) {
		description.TestCommand = "" // its test has been moved or renamed since
		run.Proof, err = work.Attempt.ProvePull(ctx, base, change.Tree, "")
	}
	if err != nil {
		return err
	}
	if whole := run.Proof.Verdict; whole != work.Verdict() {
		const differs = "The result above is for this run's commit alone. The pull request as a whole is **%s**."
		record.Tellf(scope.Log, differs, whole)
	}
	return scope.Publisher.Writer.Do(ctx, func(client *github.Client) error {
		now, err := client.FindPullRequest(ctx, p.Head)
		if now == nil {
			return cmp.Or(err, github.ErrClosed)
		}
		// One that is ready may be under review, and stays ready.
		description.Draft = now.Draft && scope.WantsDraft(run.Ready())
		_, err = client.EnsurePullRequest(ctx, github.Proposal{
			Head: p.Head, Base: p.Base, Exists: true, Draft: description.Draft,
			Body: func(current string) string { return run.PullRequestBody(current, description) },
		})
		return err
	})
}

// stillHeldBack adds what earlier runs held back, unless the pull request has it by now.
func stillHeldBack(now, earlier []screen.Omission, changed []string) []screen.Omission {
	for _, omission := range earlier {
		if !slices.Contains(changed, omission.Path) && !slices.Contains(now, omission) {
			now = append(now, omission)
		}
	}
	return now
}

func findsNoTest(problem *proof.Problem) bool {
	return problem != nil && problem.Cause == proof.TestFails && len(problem.Tests) == 0
}
