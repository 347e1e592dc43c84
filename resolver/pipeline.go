// Package resolver is the pipeline that turns a request on GitHub into a proven
// change. The Action, the App and the command line differ only in how they make
// a Request. Start reading at stages.go.
package resolver

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/budget"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/discover"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/state"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

const defaultPatience = 10 * time.Minute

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
	// Recipes, if set, keeps the set-up and the check that a model has found for a repository.
	Recipes discover.Memory
}

// Request is one run.
type Request struct {
	// ID names the run's folder and its status comment. See state.NewRunID.
	ID      string
	Trigger trigger.Trigger
	// Merged holds the acts that Trigger was made of by trigger.Merge, if there were several.
	Merged []trigger.Trigger
	// Log takes the run's events. If it holds some, the run is resumed.
	Log *event.Log
	// LogURL is where people can find the log and the patch.
	LogURL string
	// WorkflowRun is the Actions run that carries the request, if one does.
	WorkflowRun int64

	// Checkpoint, if set, keeps the change after every step, for a resumed run.
	Checkpoint attempt.Checkpoint
	// MayWrite, if set, is asked before each write to GitHub.
	MayWrite func(ctx context.Context) error
	// Postpone, if set, is asked whether a failure is to be tried again later. It is
	// asked where an end would be silent or lose work: before a new run has a
	// status comment, and before a resumed run has its files back.
	Postpone func(failure error) bool
	// TokenShare, if set, is the run's github.Access.Share.
	TokenShare string

	source  source
	secrets *secret.Registry
	// budget holds all of the run's conversations together to max-cost.
	budget *budget.Budget
	// resumed says that an earlier worker got as far as planning the task.
	resumed bool
}

// Result is how Run ended.
type Result struct {
	record.Outcome
	// Postponed says that the outcome has only a reason, and that the request can be made again.
	Postponed bool
	// CheckpointUnsaved says that a resumed run ended before it had its files back.
	// The owner of the Checkpoint saves them as the run's patch.
	CheckpointUnsaved bool
	// SummaryDue says that the run has a status comment that could not be ended.
	SummaryDue bool
}

// Run carries out a request. The error is the cause of a failed or postponed
// run, or else interrupt.ErrHandedOver: give that as the cause of a cancelled
// context, or from MayWrite, to end a run without an outcome or any further
// write. Any other cancellation stops the run and saves its work.
func (p *Pipeline) Run(ctx context.Context, request Request) (Result, error) {
	if request.source == nil {
		request = p.connect(request)
	}
	_, request.resumed = record.Last[record.Task](request.Log)
	request.Log.SetMask(request.secrets.Mask)
	// Closing comes last, since after a cancel there are only seconds for the summary.
	var open resources
	defer request.source.close(ctx)
	defer open.close()
	end, err := p.carryOut(ctx, request, &open)
	return p.conclude(ctx, request, end, err)
}

func (p *Pipeline) patience() time.Duration { return cmp.Or(p.Patience, defaultPatience) }

// resources is what a run has opened. Whatever fails to close, the next run's sweep removes.
type resources []func() error

func (r *resources) add(release func() error) { *r = append(*r, release) }

func (r *resources) close() {
	for _, release := range slices.Backward(*r) {
		_ = release()
	}
}

// Check finds the mistakes in the operator's settings, without the network.
func (p *Pipeline) Check(ctx context.Context) error {
	if err := p.check(ctx); err != nil {
		return &config.SettingError{Err: err}
	}
	return nil
}

func (p *Pipeline) check(ctx context.Context) error {
	settings := config.Merge(p.Settings)
	if _, err := security.NewStrict(settings.Rules()); err != nil {
		return err
	}
	if err := settings.BindSecrets(p.newSecrets()); err != nil {
		return err
	}
	scratch, err := state.Folder(settings.StateDir).NewScratch()
	if err != nil {
		return err
	}
	// Which kind can start depends on the repository's image, so only the rest is tried.
	box := settings.SandboxFor(filepath.Join(scratch.Path, "repo"), p.Settings)
	box.Kind, box.Image, box.ScratchDir = sandbox.None, "", scratch.Path
	sandboxes, err := sandbox.NewSite(ctx, box)
	if err == nil {
		err = sandboxes.Close()
	}
	return errors.Join(err, scratch.Remove())
}
