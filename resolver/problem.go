package resolver

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// Problem is an issue that is given as text, about one commit.
type Problem struct {
	// Repository is "owner/name".
	Repository string
	// URL is where git finds it, as an address or a folder. Token may be empty.
	URL, Token string
	// Commit is all that is fetched, so the agent sees no other history.
	Commit string
	// Statement has the title on its first line.
	Statement string
}

// Solve works on a problem and proves the change as Run does for an issue, but
// asks and tells GitHub nothing. The result is the patch in the run's folder.
// The request needs no Trigger. If the work cannot begin there is no outcome,
// and the request can be made again.
func (p *Pipeline) Solve(ctx context.Context, request Request, problem Problem) (Outcome, error) {
	alone := *p
	// A cache could hold later commits, and what was built from them.
	alone.GitHub, alone.Defaults, alone.CacheDir, alone.DryRun = nil, nil, "", true
	owner, name, _ := strings.Cut(problem.Repository, "/")
	request.Trigger = trigger.Trigger{Kind: trigger.Fix, Owner: owner, Repository: name}
	// A client of no host only names the repository.
	request.connection = &connection{client: new(github.Host).Client(github.Access{Owner: owner, Name: name}), secrets: p.newSecrets()}
	request.connection.secrets.Hide(problem.Token)
	r := alone.newRun(request)
	r.job = &problemJob{}
	defer r.close(ctx)
	if ended := report.Summarize(r.Log.Since(0)).Outcome; ended != nil {
		return *ended, nil
	}
	if err := r.prepareProblem(ctx, problem); handedOver(ctx, err) {
		return Outcome{}, ErrHandedOver
	} else if err != nil {
		return Outcome{}, err
	}
	outcome, err := r.workAndPublish(ctx)
	return r.conclude(ctx, outcome, err)
}

func (r *run) prepareProblem(ctx context.Context, problem Problem) (err error) {
	ctx, cancel := context.WithDeadline(ctx, r.began.Add(max(r.config.Timeout, graceTime)))
	defer cancel()
	if err := r.record(report.Preparing); err != nil {
		return err
	}
	r.issue.Title, r.issue.Body, _ = strings.Cut(strings.TrimSpace(problem.Statement), "\n")
	if r.scratch, err = r.folder.NewScratch(); err != nil {
		return &SettingError{err}
	}
	r.git, err = checkout.Open(ctx, checkout.Options{
		Dir: filepath.Join(r.scratch.Path, "git"), URL: problem.URL,
		Token: func(context.Context) (string, error) { return problem.Token, nil },
	})
	if err != nil {
		return err
	}
	fetched, err := r.git.Fetch(ctx, problem.Commit)
	if err != nil {
		return err
	} else if fetched[problem.Commit] == "" {
		return fmt.Errorf("%s has no commit %s", problem.URL, problem.Commit)
	}
	// The commit stands in for the default branch.
	heads := map[string]string{checkout.BranchRef(r.Trigger.DefaultBranch): fetched[problem.Commit]}
	if err := r.loadSettings(heads, r.askForDefaults(ctx, r.client)); err != nil {
		return err
	}
	if err := r.plan(ctx, heads); err != nil {
		return err
	}
	return r.openBench(ctx)
}

// problemJob has the prompts and tools of an issue, and no branch to push to.
type problemJob struct{ issueJob }

func (*problemJob) plan(_ context.Context, r *run, _ map[string]string) error {
	commit := r.task.Trusted
	r.task = Task{Trusted: commit, Frozen: commit, Start: commit, Before: commit, Parent: commit}
	return nil
}

func (*problemJob) deliver(_ context.Context, r *run, done *result) (Outcome, error) {
	if done.proof == nil {
		return r.answer(done), nil
	}
	return Outcome{Kind: report.Patched, Proof: done.proof.Verdict, Message: done.Summary}, nil
}
