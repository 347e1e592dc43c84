package resolver

import (
	"context"

	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/github"
)

// writer makes every write to GitHub, so that a dry run and a worker that has
// lost its claim are each handled in one place.
type writer struct {
	r *run
	// hasty does not wait for an outage to end.
	hasty bool
}

// write skips a write in a dry run, and gives the zero result.
func write[T any](ctx context.Context, w writer, do func() (T, error)) (result T, err error) {
	if w.r.DryRun {
		return result, nil
	}
	once := func() (result T, err error) {
		if w.r.MayWrite != nil {
			if err := w.r.MayWrite(ctx); err != nil {
				return result, err
			}
		}
		return do()
	}
	if w.hasty {
		return once()
	}
	return patiently(ctx, w.r, once)
}

func (w writer) do(ctx context.Context, do func() error) error {
	_, err := write(ctx, w, func() (struct{}, error) { return struct{}{}, do() })
	return err
}

func (w writer) PutComment(ctx context.Context, number int, marker, body string) (github.Posted, error) {
	return write(ctx, w, func() (github.Posted, error) { return w.r.client.PutComment(ctx, number, marker, body) })
}

func (w writer) EnsurePullRequest(ctx context.Context, proposal github.Proposal) (github.PullSummary, error) {
	return write(ctx, w, func() (github.PullSummary, error) { return w.r.client.EnsurePullRequest(ctx, proposal) })
}

func (w writer) RequestReview(ctx context.Context, number int, login string) error {
	return w.do(ctx, func() error { return w.r.client.RequestReview(ctx, number, login) })
}

func (w writer) Push(ctx context.Context, commit, branch, expected string) error {
	return w.do(ctx, func() error { return w.r.git.Push(ctx, commit, branch, expected) })
}

func (w writer) DeleteBranch(ctx context.Context, branch, expected string) error {
	return w.do(ctx, func() error { return w.r.git.DeleteBranch(ctx, branch, expected) })
}

func (w writer) Reply(ctx context.Context, number int, thread github.Thread, marker, body string) error {
	_, err := write(ctx, w, func() (github.Posted, error) { return w.r.client.Reply(ctx, number, thread, marker, body) })
	return err
}

func (w writer) Resolve(ctx context.Context, thread github.Thread) error {
	return w.do(ctx, func() error { return w.r.client.Resolve(ctx, thread) })
}

func (w writer) PostReview(ctx context.Context, number int, review github.NewReview) (github.PostedReview, error) {
	return write(ctx, w, func() (github.PostedReview, error) { return w.r.client.PostReview(ctx, number, review) })
}

// CreateVerifiedCommit first uploads the LFS objects of the commit's change.
func (w writer) CreateVerifiedCommit(ctx context.Context, change checkout.Change, commit github.NewCommit) (string, error) {
	return write(ctx, w, func() (string, error) {
		if err := w.r.git.UploadLFS(ctx, change); err != nil {
			return "", err
		}
		return w.r.client.CreateVerifiedCommit(ctx, commit)
	})
}

func (w writer) CancelWorkflowRun(ctx context.Context, id int64) (running bool, err error) {
	return write(ctx, w, func() (bool, error) { return w.r.client.CancelWorkflowRun(ctx, id) })
}
