// Package resolver is the pipeline that turns a request on GitHub into a
// proven change: prepare, work, prove, publish. The Action, the App and the
// command line differ only in how they make a Request.
package resolver

import (
	"context"
	"errors"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// Outcome is the result of a run.
type Outcome = report.Outcome

// Pipeline carries out requests, any number of them at once.
type Pipeline struct {
	GitHub *github.Host
	Model  llm.Model
	// Credentials are masked in every log and kept out of every commit.
	Credentials []string
	// CredentialFiles are never visible in a sandbox.
	CredentialFiles []string
	// Settings are the operator's. They beat a repository's file.
	Settings config.Layer
	// DryRun does everything but write to GitHub.
	DryRun bool
	// Patience is how long a write is tried again while GitHub is away. Zero means ten minutes.
	Patience time.Duration

	// Defaults, if set, gives the settings that a repository's file overrides.
	Defaults func(ctx context.Context, client *github.Client) (config.Layer, error)
	// Restrict, if set, lowers or refuses the settings of a run.
	Restrict func(settings *config.Config, request trigger.Trigger) error
	// CacheDir, if set, keeps git mirrors and dependencies from run to run.
	CacheDir string
}

// Request is one run.
type Request struct {
	// ID names the run's folder and its status comment. See state.NewRunID.
	ID      string
	Trigger trigger.Trigger
	// Log takes the run's events. If it holds some, the run is resumed.
	Log *event.Log
	// LogURL is where people can find the log and the patch.
	LogURL string
	// WorkflowRun is the Actions run that carries the request, if one does.
	WorkflowRun int64

	// Checkpoint, if set, keeps the change after every step, for a resumed run.
	Checkpoint Checkpoint
	// MayWrite, if set, is asked before each write to GitHub.
	MayWrite func(ctx context.Context) error
	// TokenShare, if set, is the run's github.Access.Share.
	TokenShare string

	connection *connection
}

// Checkpoint holds the latest state of one run's files. If the run is resumed
// and ends before it has them back, its owner saves them as the run's patch.
type Checkpoint interface {
	Save(ctx context.Context, change []byte) error
	// Load returns nil if nothing was saved.
	Load(ctx context.Context) ([]byte, error)
}

// ErrHandedOver ends a run without an outcome or any further write, because
// another process will resume it. Give it as the cause of a cancelled context,
// or from MayWrite. Any other cancellation stops the run and saves its work.
var ErrHandedOver = errors.New("the run was handed over to another worker")

// SettingError is a wrong setting or credential, which no retry will mend.
type SettingError struct{ Err error }

func (e *SettingError) Error() string { return e.Err.Error() }
func (e *SettingError) Unwrap() error { return e.Err }

// Run carries out a request. Unless the error is ErrHandedOver, the outcome is
// valid and is the log's last word; the error is the cause of a failed one.
func (p *Pipeline) Run(ctx context.Context, request Request) (Outcome, error) {
	r := p.newRun(request)
	defer r.close(ctx)
	outcome, err := r.execute(ctx)
	return r.conclude(ctx, outcome, err)
}

func (r *run) execute(ctx context.Context) (Outcome, error) {
	if ended := report.Summarize(r.Log.Since(0)).Outcome; ended != nil {
		return r.repeat(*ended)
	}
	switch r.Trigger.Kind {
	case trigger.Stop:
		return r.stopOthers(ctx)
	case trigger.Repair:
		if err := r.inherit(ctx); err != nil {
			return Outcome{}, err
		}
	}
	err := r.prepare(ctx)
	if early, ok := errors.AsType[settled](err); ok {
		return Outcome(early), nil
	} else if err != nil {
		return Outcome{}, err
	}
	return r.workAndPublish(ctx)
}

func (r *run) workAndPublish(ctx context.Context) (Outcome, error) {
	done, err := r.work(ctx)
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := r.publish(ctx, done)
	// End hooks and MCP servers may be slow, so after a cancel the summary goes first too.
	if ctx.Err() == nil {
		_ = r.hangUp() // the work is delivered by now
	}
	return outcome, err
}
