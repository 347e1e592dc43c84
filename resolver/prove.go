package resolver

import (
	"context"
	"errors"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/report"
)

// prove leaves a little of the run's time for publishing.
func (r *run) prove(ctx context.Context, done *result) error {
	if err := r.record(report.Proving); err != nil {
		return err
	}
	timeout := r.config.Timeout
	ctx, cancel := context.WithDeadline(ctx, r.began.Add(timeout-min(timeout/20, 30*time.Second)))
	defer cancel()
	done.proof = nil
	evidence, err := r.bench.Prove(ctx, r.task.Before, done.tree, done.TestCommand)
	if err != nil {
		return err
	}
	if r.task.Updating {
		if evidence.Flags, err = r.ownFlags(context.WithoutCancel(ctx), evidence.Flags, done.tree); err != nil {
			return err
		}
	}
	done.proof = &report.Proof{Report: evidence, Before: r.task.Before, Tree: done.tree}
	return r.record(*done.proof)
}

// proveAgain is the one part of publishing that a cancel ends: the work must be
// saved within seconds.
func (r *run) proveAgain(ctx context.Context, done *result) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(done.request, func() {
		if !handedOver(done.request, nil) {
			cancel()
		}
	})()
	err := r.prove(ctx, done)
	if err != nil && done.request.Err() != nil {
		return errors.New(cancelled(done.request))
	}
	return err
}
