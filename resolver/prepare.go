package resolver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/resolver/bench"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

// prepare gathers and checks all that the work needs, before anything is
// spent. GitHub's API and git are asked at the same time.
func (r *run) prepare(ctx context.Context) error {
	ctx, cancel := context.WithDeadline(ctx, r.began.Add(max(r.config.Timeout, graceTime)))
	defer cancel()
	if err := r.record(report.Preparing); err != nil {
		return err
	}
	defaults := r.askForDefaults(ctx, r.client)
	var heads map[string]string
	fetched := make(chan error, 1)
	go func() {
		var err error
		heads, err = r.fetch(ctx)
		fetched <- err
	}()
	if err := r.admit(ctx); err != nil {
		cancel()
		<-fetched
		return asSettingError(err)
	}
	if err := <-fetched; err != nil {
		return asSettingError(err)
	}
	if r.cannotPush != nil && !r.job.onFork() {
		return asSettingError(r.cannotPush)
	}
	if err := r.loadSettings(heads, defaults); err != nil {
		return asSettingError(err)
	}
	if err := r.plan(ctx, heads); err != nil {
		return err
	}
	r.askAboutSignatures(ctx)
	if err := r.protectWorkflows(ctx); err != nil {
		return err
	}
	return r.openBench(ctx)
}

func (r *run) fetch(ctx context.Context) (heads map[string]string, err error) {
	if r.scratch, err = r.folder.NewScratch(); err != nil {
		return nil, &SettingError{err}
	}
	options := checkout.Options{Dir: filepath.Join(r.scratch.Path, "git"), URL: r.client.GitURL(), Token: r.client.Token}
	if r.CacheDir != "" {
		options.Mirrors = MirrorsDir(r.CacheDir)
	}
	if r.git, err = checkout.Open(ctx, options); err != nil {
		return nil, err
	}
	if r.job.pushes() && !r.DryRun {
		r.listing, err = retry(ctx, newTokenTime, r.tokenRejected, func() (checkout.Listing, error) { return r.git.ListForPush(ctx) })
		r.cannotPush = withRemedy(err)
	}
	refs := append(r.job.refs(r.Trigger), checkout.BranchRef(r.Trigger.DefaultBranch))
	return retry(ctx, newTokenTime, r.tokenRejected, func() (map[string]string, error) { return r.git.FetchListed(ctx, r.listing, refs...) })
}

// MirrorsDir is the part of a Pipeline's CacheDir that holds git mirrors.
func MirrorsDir(cacheDir string) string { return filepath.Join(cacheDir, "mirrors") }

// HomesDir is the part that holds each repository's dependencies, in OWNER/NAME.
func HomesDir(cacheDir string) string { return filepath.Join(cacheDir, "homes") }

func (r *run) loadSettings(heads map[string]string, defaults func() (config.Layer, error)) error {
	r.task.Trusted = heads[checkout.BranchRef(r.Trigger.DefaultBranch)]
	if r.task.Trusted == "" {
		return fmt.Errorf("the repository has no commit on its default branch, %s", r.Trigger.DefaultBranch)
	}
	files, err := r.git.FS(r.task.Trusted)
	if err != nil {
		return err
	}
	settings, err := r.merge(defaults, func(path string) ([]byte, error) { return fs.ReadFile(files, path) })
	if err != nil {
		return err
	}
	if r.Restrict != nil {
		if err := r.Restrict(&settings, r.Trigger); err != nil {
			return &SettingError{err}
		}
	}
	r.config = settings
	if err := settings.BindSecrets(r.secrets); err != nil {
		return &SettingError{err}
	}
	return r.recordHeader()
}

// plan fixes the task. A resumed run keeps the one that its conversation is about.
func (r *run) plan(ctx context.Context, heads map[string]string) error {
	if task, resumed := logged[Task](r); resumed {
		r.task = task
		return r.job.resume(ctx, r)
	}
	if err := r.job.plan(ctx, r, heads); err != nil {
		return err
	}
	if err := r.checkPushes(ctx); err != nil {
		return err
	}
	return r.record(r.task)
}

func (r *run) openBench(ctx context.Context) error {
	options := bench.Options{
		Git: r.git, Trusted: r.task.Trusted, Frozen: r.task.Frozen, Start: r.task.Start, Head: r.task.Parent,
		Sandbox: r.config.SandboxFor(filepath.Join(r.scratch.Path, "repo"), r.Settings),
		Setup:   string(r.config.Setup), Check: string(r.config.Check), Secrets: r.secrets,
		SetupDeadline: time.Now().Add(r.config.Timeout / 2),
	}
	options.Sandbox.ScratchDir = r.scratch.Path
	// Set-up may fetch from the server that holds a Problem's later history.
	options.Sandbox.Network.ForgetSetup = r.GitHub == nil
	options.Sandbox.Hide = append(options.Sandbox.Hide, r.CredentialFiles...)
	if r.CacheDir != "" {
		options.Sandbox.CacheDir = filepath.Join(HomesDir(r.CacheDir), r.client.FullName())
	}
	var err error
	if options.Resume, err = r.restore(ctx); err != nil {
		return err
	}
	r.bench, err = bench.Open(ctx, options)
	return asSettingError(err)
}

// asSettingError marks the failures that come from a wrong setting or credential.
func asSettingError(err error) error {
	refusal, fromAPI := errors.AsType[*github.Error](err)
	_, fromGit := errors.AsType[*checkout.RefusedError](err)
	_, fromSandbox := errors.AsType[bench.SandboxError](err)
	_, fromFile := errors.AsType[*config.FileError](err)
	denied := fromAPI && slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, refusal.Status)
	if kind := llm.KindOf(err); denied || fromGit || fromFile || fromSandbox || kind == llm.Unauthorized || kind == llm.Invalid {
		return &SettingError{err}
	}
	return err
}
