package resolver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/bench"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/state"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

const (
	// graceTime bounds each part of the clean ending that follows a cancel or a limit.
	graceTime = 2 * time.Minute
	maxReason = 1500
	maxNote   = 3000
)

// run is one request on its way through the pipeline. Prepare fills it in.
type run struct {
	*Pipeline
	Request
	*connection

	job    job
	writer writer
	folder state.Folder
	// began is when the run would have started, had it never been interrupted.
	began time.Time
	// resumed is set if an earlier attempt got as far as planning the task.
	resumed bool

	config   config.Config
	rules    trigger.Rules // read only for a repair
	identity github.Identity
	issue    github.Issue    // as it stood when it was approved
	markers  []report.Marker // of earlier runs, oldest first
	task     Task
	marker   report.Marker
	// checkpointed is the tree that Checkpoint holds.
	checkpointed string
	// cannotPush is asked before it is known whether the run will push.
	cannotPush error
	// listing holds the branches at the start, if the token can push.
	listing checkout.Listing
	// pushed is the commit of the last push.
	pushed string

	// requiresSignatures waits for the answer, which is asked for early.
	requiresSignatures func() (bool, error)

	// pushRules holds the rules of each branch that has been asked about.
	pushRules map[string]github.Rules

	scratch *state.Scratch
	git     *checkout.Repository
	bench   *bench.Bench
	status  *statusComment
	// hangUp closes the conversation, once.
	hangUp func() error
}

func (p *Pipeline) newRun(request Request) *run {
	r := &run{Pipeline: p, Request: request, connection: request.connection, job: jobFor(request.Trigger)}
	if r.connection == nil {
		r.connection = p.connect(request.Trigger, request.TokenShare)
	}
	r.pushRules = map[string]github.Rules{}
	r.Log.SetMask(r.secrets.Mask)
	r.config = config.Merge(p.Settings)
	r.folder = state.Folder(r.config.StateDir)
	r.writer = writer{r: r}
	r.marker = report.Marker{
		Trigger: r.Trigger.Key, Kind: r.Trigger.Kind, Requester: r.Trigger.Sender, At: cmp.Or(r.Trigger.At, time.Now().UTC()), WorkflowRun: r.WorkflowRun,
	}
	_, r.resumed = logged[Task](r)
	r.marker.Repair = r.resumed && r.Trigger.Kind == trigger.Repair // it has counted, whatever becomes of it now
	earlier := report.Summarize(r.Log.Since(0))
	r.began = time.Now().Add(-earlier.Last.Sub(earlier.Began))
	return r
}

func (r *run) record(fact report.Fact) error { return report.Record(r.Log, fact) }

// logged returns the last fact of a type in the run's log.
func logged[F report.Fact](r *run) (fact F, ok bool) {
	for _, e := range slices.Backward(r.Log.Since(0)) {
		if fact, ok = report.Read[F](e); ok {
			break
		}
	}
	return fact, ok
}

// notice tells the maintainer something in the summary. A log that cannot take
// it fails the run at its next event.
func (r *run) notice(format string, values ...any) {
	_ = r.record(report.Notice(fmt.Sprintf(format, values...)))
}

// graceful outlives the cancellation of ctx for long enough to end cleanly.
func graceful(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), graceTime)
}

// outlast returns a context that a cancel does not end, but a hand-over does.
func outlast(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	held, release := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		if handedOver(ctx, nil) {
			release(ErrHandedOver)
		}
	})
	limited, cancel := context.WithTimeout(held, limit)
	return limited, func() {
		stop()
		cancel()
		release(nil)
	}
}

func handedOver(ctx context.Context, err error) bool {
	return errors.Is(err, ErrHandedOver) || errors.Is(context.Cause(ctx), ErrHandedOver)
}

// repeat ends a run that was interrupted after its outcome, perhaps before its summary.
func (r *run) repeat(outcome Outcome) (Outcome, error) {
	if marker, ok := logged[report.Marker](r); ok {
		r.marker = marker
	}
	return outcome, nil
}

// conclude records the outcome and posts the summary.
func (r *run) conclude(ctx context.Context, outcome Outcome, err error) (Outcome, error) {
	if handedOver(ctx, err) {
		return Outcome{}, ErrHandedOver
	}
	if reason, ignored := errors.AsType[trigger.Ignored](err); ignored {
		outcome, err = Outcome{Kind: report.Ignored, Reason: reason.Error()}, nil
		r.noticeCheckpoint(ctx)
	} else if err != nil && outcome.Kind == "" && ctx.Err() != nil {
		outcome, err = Outcome{Kind: report.Stopped, Reason: cancelled(ctx)}, nil
	} else if err != nil && outcome.Kind == "" {
		outcome = Outcome{Kind: report.Failed, Reason: err.Error()}
	}
	r.noticeWhatWasLacking()
	outcome.Cost, outcome.Reason = event.Sum(r.Log.Since(0)).Cost, text.Line(r.secrets.Mask(outcome.Reason), maxReason)
	if header, begun := logged[report.Header](r); begun && r.status == nil {
		r.Trigger.Number = header.Number
		r.status = r.showStatus(ctx) // the comment of the worker that began the run
	}
	if r.status == nil {
		return outcome, errors.Join(err, r.record(outcome))
	}
	r.marker.Outcome, r.marker.Delivered, r.marker.Note = outcome.Kind, outcome.Succeeded(), text.Middle(r.secrets.Mask(r.marker.Note), maxNote)
	err = errors.Join(err, r.record(r.marker), r.record(outcome))

	ctx, cancel := outlast(ctx, r.patience()+graceTime)
	defer cancel()
	shown := outcome
	shown.Message = r.secrets.Mask(shown.Message)
	posting := r.status.finish(ctx, r.marker, shown)
	switch {
	case handedOver(ctx, posting):
		return Outcome{}, ErrHandedOver
	case posting != nil && (outcome.Kind == report.Answered || outcome.Kind == report.Asked):
		// The comment was the delivery.
		outcome.Kind, outcome.Reason = report.Failed, "the reply could not be posted: "+posting.Error()
		return outcome, errors.Join(posting, r.record(outcome))
	case posting != nil:
		r.notice("The summary could not be posted: %s", plain(posting.Error()))
	}
	return outcome, err
}

func cancelled(ctx context.Context) string {
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return cause.Error()
	}
	return "the run was cancelled"
}

func (r *run) noticeWhatWasLacking() {
	if r.bench == nil {
		return
	}
	for _, missing := range r.bench.Missing() {
		r.notice("%s is missing from the checkout: %s.", code(missing.Path), plain(string(missing.Reason)))
	}
	for _, refusal := range r.bench.Refused() {
		r.notice("The sandbox could not reach %s: %s.", code(refusal.Host), plain(refusal.Reason+"; "+refusal.Remedy))
	}
}

// close removes all that the run made but its log and its patch. Whatever
// fails here, the next run's sweep removes.
func (r *run) close(ctx context.Context) {
	ctx, cancel := graceful(ctx)
	defer cancel()
	if r.status != nil {
		r.status.stop()
	}
	if r.hangUp != nil {
		_ = r.hangUp()
	}
	if r.bench != nil {
		_ = r.bench.Close()
	}
	if r.git != nil {
		_ = r.git.Close()
	}
	if r.scratch != nil {
		_ = r.scratch.Close()
	}
	_ = r.client.Revoke(ctx) // a token that is not revoked expires within the hour
}
