package pull

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

const maxNamedFailures = 3

// SaveIfUnmended keeps a repair off the pull request if the failure still shows with it. There is then an outcome.
func (p Pull) SaveIfUnmended(ctx context.Context, scope job.Scope, work publish.Work) (*record.Outcome, error) {
	remaining := StillFailing(work.Proof.Report)
	if work.Verdict() == proof.Failing || len(remaining) == 0 || !p.isCIsFailure(ctx, scope, work, remaining) {
		return nil, nil
	}
	reason := "the change does not repair CI, so the pull request was left as it is. This still fails: " +
		markdown.Names(remaining, maxNamedFailures)
	outcome, err := scope.Publisher.SaveUnfinished(ctx, work, record.Outcome{Kind: record.Stopped, Reason: reason})
	return &outcome, err
}

// StillFailing names what fails both without a change and with it.
func StillFailing(report proof.Report) []string {
	if len(report.Preexisting) == 0 && hasCause(report, proof.CheckBroken) {
		return []string{report.Problem.Command}
	}
	return report.Preexisting
}

func hasCause(report proof.Report, cause proof.Cause) bool {
	return report.Problem != nil && report.Problem.Cause == cause
}

// isCIsFailure tells the failure to be repaired from one that only the sandbox
// has, such as a test that needs the network. It is CI's if the model's own test
// command shows it, if CI's log names it, or if the pull request brought it.
func (p Pull) isCIsFailure(ctx context.Context, scope job.Scope, work publish.Work, remaining []string) bool {
	if hasCause(work.Proof.Report, proof.StillFails) {
		return true
	}
	red := p.failures(ctx, scope, work.Task)
	said := strings.Join(red.logs, "\n")
	for _, failed := range red.jobs {
		said += "\n" + strings.Join(failed.FailedSteps, "\n")
	}
	if slices.ContainsFunc(remaining, func(name string) bool { return names(said, name) }) {
		return true
	}
	base := work.Task.MergeBase
	if work.Task.Updating {
		base = work.Task.Merged[0]
	}
	whole, err := work.Attempt.ProvePull(ctx, base, work.Tree, "")
	return err != nil || whole.Verdict == proof.Failing
}

var qualifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^.*(?:::|[>›:] |\.)`) })

// names looks for a test by the last part of its name, since runners print the rest each in its own way.
func names(log, test string) bool {
	last := qualifier().ReplaceAllString(strings.TrimRight(test, "."), "")
	word := regexp.MustCompile(`(?:^|\W)` + regexp.QuoteMeta(strings.ToValidUTF8(last, "")) + `(?:\W|$)`)
	return last != "" && word.MatchString(log)
}

// AsRepair has the outcome of a repair claim no more than its proof shows.
func AsRepair(outcome record.Outcome, work publish.Work) record.Outcome {
	if len(work.Proof.Fixed) == 0 {
		return outcome.Adding("the bot's own tests do not show that this repairs CI, so only CI's next run can tell")
	}
	return outcome
}
