// Package publish puts an attempt's result on a branch. It finds beforehand what
// would refuse a push, signs, follows a branch that has moved, and saves work
// that is unfinished.
package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/state"
)

const maxPushes = 3

// Publisher holds what is the same for every push of one run.
type Publisher struct {
	Writer Writer
	Git    *git.Repository
	// Branches are the repository's, as they were when the run began.
	Branches      git.Branches
	DefaultBranch string
	Settings      config.Config
	Author        github.Identity
	// Number and Title are those of the issue or pull request.
	Number int
	Title  string

	RunID  string
	Log    *event.Log
	LogURL string
	// CompareURL gives the page that shows a branch.
	CompareURL func(base, head string) string
}

// Attempt is what publishing needs of an attempt whose result it has to alter.
type Attempt interface {
	Prove(ctx context.Context, task record.Task, result attempt.Result) (*record.Proof, error)
	ProvePull(ctx context.Context, base, tree, testCommand string) (*record.Proof, error)
	Save(ctx context.Context, parent string, files attempt.Files) error
}

// Work is a result with the task that it answers. Where GitHub has changed since
// the task was planned, publishing goes on with an altered copy.
type Work struct {
	Task record.Task
	attempt.Result
	Attempt Attempt
}

// Pushed is where work went.
type Pushed struct {
	record.Outcome
	// Work is what was pushed, or what would have been.
	Work Work
	// Commit has the finished work. It is empty if that did not reach its target.
	Commit string
}

// Push puts proven work on the task's target. If someone has pushed there
// meanwhile, or GitHub refuses a workflow, the change is altered and proven
// again. If that fails, it is saved as unfinished.
func (p Publisher) Push(ctx context.Context, work Work, message string) (Pushed, error) {
	for pushes := 1; ; pushes++ {
		if work.Verdict() == proof.Failing && work.Task.HasPull() {
			outcome, err := p.SaveFailing(ctx, work)
			return Pushed{Outcome: outcome, Work: work}, err
		}
		commit, refusal := p.push(ctx, work.Task, work.Task.Target, work.Tree, p.signedOff(message), work.Task.Parents())
		if refusal == nil {
			p.DropUnfinished(ctx, work.Task)
			outcome := record.Outcome{Kind: record.Pushed, Proof: work.Verdict()}
			return Pushed{p.onBranch(outcome, work.Task, work.Task.Target.Name), work, commit}, nil
		}
		next, ended, err := p.afterRefusal(ctx, work, refusal, pushes)
		if ended == nil {
			ended, err = p.SaveIfEnded(ctx, next) // proving again has taken time
		}
		if ended != nil {
			return Pushed{Outcome: *ended, Work: next}, err
		}
		work = next
	}
}

// afterRefusal returns work that is proven and worth another push, or else an outcome.
func (p Publisher) afterRefusal(
	ctx context.Context, work Work, refusal error, pushes int,
) (Work, *record.Outcome, error) {
	if moved, raced := errors.AsType[*git.MovedError](refusal); raced {
		next, obstacle := p.follow(ctx, work, moved.Head, pushes)
		if obstacle == nil {
			return next, nil, nil
		}
		outcome, err := p.saveBeside(ctx, next, obstacle)
		return next, &outcome, err
	}
	next, altered := p.avoidWorkflows(ctx, work, refusal)
	if !altered || pushes == maxPushes {
		outcome, err := p.failed(ctx, next, record.Outcome{Proof: next.Verdict()}, refusal)
		return next, &outcome, err
	}
	next, err := proveAgain(ctx, next)
	if err != nil {
		outcome, err := p.SaveUnfinished(ctx, next, record.Outcome{Kind: record.Stopped, Reason: err.Error()})
		return next, &outcome, err
	}
	return next, nil, nil
}

func proveAgain(ctx context.Context, work Work) (Work, error) {
	evidence, err := work.Attempt.Prove(ctx, work.Task, work.Result)
	work.Proof = evidence
	return work, err
}

// follow puts the change on top of the commit that someone has pushed to its
// target, and proves it there. The error says what stands in the way.
func (p Publisher) follow(ctx context.Context, work Work, head string, pushes int) (Work, error) {
	if pushes == maxPushes {
		return work, errors.New("it kept moving")
	}
	if head == "" {
		return work, errors.New("it is gone")
	}
	task := work.Task
	rebased, err := p.rebase(ctx, work, cmp.Or(task.Target.Head, task.Parent), head)
	if err != nil {
		return work, err
	}
	if task.Before == task.Target.Head {
		rebased.Task.Before = head
	}
	if !task.HasPull() {
		rebased.Task.Unfinished.Head = head
	}
	rebased.Task.Target.Head = head
	rebased, err = proveAgain(ctx, rebased)
	if rebased.Verdict() == proof.Failing && work.Verdict() != proof.Failing {
		err = errors.New("the tests fail with both changes")
	}
	return rebased, err
}

// rebase moves the change since one commit onto another, which becomes its parent.
func (p Publisher) rebase(ctx context.Context, work Work, since, onto string) (Work, error) {
	change, err := p.Git.Compare(ctx, since, work.Tree)
	if err != nil {
		return work, err
	}
	rebased, conflicts, err := p.Git.Rebase(ctx, change, onto)
	if err != nil {
		return work, err
	}
	if len(conflicts) > 0 {
		return work, errors.New("the changes conflict in " + text.Line(strings.Join(conflicts, ", "), 200))
	}
	work.Task.Parent = onto
	work.Result = work.WithFiles(attempt.Files{Tree: rebased.Tree, Omitted: work.Omitted})
	return work, nil
}

// saveBeside keeps work that cannot go on top of what someone else has pushed.
func (p Publisher) saveBeside(ctx context.Context, work Work, obstacle error) (record.Outcome, error) {
	if !work.Task.HasPull() {
		work.Task.Unfinished = p.SpareBranch(work.Task.Unfinished)
	}
	reason := fmt.Sprintf("someone changed %s during the run, and %s", work.Task.Target.Name, obstacle)
	return p.SaveUnfinished(ctx, work, record.Outcome{Kind: record.Stopped, Reason: reason})
}

func (p Publisher) onBranch(outcome record.Outcome, task record.Task, branch string) record.Outcome {
	outcome.Branch, outcome.CompareURL = branch, p.CompareURL(task.Base, branch)
	return outcome
}

// Ended says how an issue or pull request has ended since the run began, or returns "".
func (p Publisher) Ended(ctx context.Context, number int) (string, error) {
	state, err := Do(ctx, p.Writer, func(client *github.Client) (github.State, error) {
		return client.State(ctx, number)
	})
	if state != github.Closed && state != github.Merged {
		return "", err
	}
	return fmt.Sprintf("#%d was %s during the run", number, state), nil
}

// PatchPlace tells a maintainer where to find a change that is on no branch.
func PatchPlace(runID, logURL string) record.Notice {
	where := "on the machine that ran the bot"
	if logURL != "" {
		where = fmt.Sprintf("and with [the run](%s)", logURL)
	}
	folder := record.Code(state.RunPath(runID))
	return record.Noticef("The change and the log are kept in %s of the state folder, %s.", folder, where)
}
