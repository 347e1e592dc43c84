package site

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

const (
	fromDiscovery = "a model's search"
	// NoSetup runs nothing. Unlike the setting none, it leaves the repository its toolchains.
	NoSetup = "true"
)

// Discovery is a site in which no detected recipe works, for one who looks for another.
// Its methods must be called one at a time. Nothing in it gets set-up's network, and only
// FixedSetup the secrets that it names.
type Discovery struct {
	// Files are those of the frozen commit.
	Files fs.FS
	// Failed are the detected recipes.
	Failed []Trial
	// FixedSetup is the setup setting, if there is one. It replaces any other set-up.
	FixedSetup string

	site     *Site
	deadline time.Time
	found    *base
}

func (s *Site) mayDiscover() bool { return s.options.Discover != nil && s.options.Check == "" }

// discover returns nil unless a recipe is found that works.
func (s *Site) discover(ctx context.Context, best *base, deadline time.Time) *base {
	settingFails := s.options.Setup != "" && best.failure != nil
	if !s.mayDiscover() || settingFails || time.Now().After(deadline) {
		return nil
	}
	s.search.mu.Lock()
	failed := slices.Clone(s.search.failed)
	s.search.mu.Unlock()
	d := &Discovery{Files: s.frozenFiles, Failed: failed, FixedSetup: s.options.Setup, site: s, deadline: deadline}

	s.discovering.Lock()
	defer s.discovering.Unlock()
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if s.mayStillDiscover.Err() != nil {
		return nil
	}
	defer context.AfterFunc(s.mayStillDiscover, cancel)()
	s.options.Discover(ctx, d)
	return d.found
}

// EndDiscovery returns once Options.Discover is not running, and never will.
func (s *Site) EndDiscovery() {
	s.endDiscovery()
	s.discovering.Lock()
	defer s.discovering.Unlock()
}

// candidate is the recipe that two commands would give as settings.
func (d *Discovery) candidate(setup, check string) candidate {
	s := d.site
	settings := Options{Setup: cmp.Or(d.FixedSetup, setup, NoSetup), Check: check}
	r := settings.manifests(s.frozenFiles, nil)
	r.Check, r.CheckFrom = check, fromDiscovery
	if d.FixedSetup == "" {
		r.SetupFrom = fromDiscovery
	}
	r.Gates, r.NotRun = nil, slices.Clone(s.candidates[0].NotRun)
	for _, gate := range s.candidates[0].Gates {
		const reason = "the set-up that it needs was passed over"
		r.NotRun = append(r.NotRun, recipe.NotRun{Name: gate.Name, From: gate.From, Reason: reason})
	}
	return candidate{Recipe: r, forPaths: func([]string) recipe.Recipe { return r }}
}

// Explore gives look a clean checkout, whose changes are dropped afterwards.
func (d *Discovery) Explore(ctx context.Context, look func(workspace.Workspace) error) error {
	s := d.site
	clean, err := s.baseFor(ctx, d.candidate("", ""), s.sandboxes.Snapshot)
	if err != nil {
		return err
	}
	options := LayerOptions{Head: s.options.Frozen, Start: s.options.Frozen, SetupFailed: func(Failure) {}}
	layer := s.newLayer(options, func(context.Context) (*base, error) { return clean, nil })
	opened, err := layer.opened.wait(ctx)
	if err != nil {
		return err
	}
	return errors.Join(look(layer), opened.sandbox.Close())
}

// Try runs a set-up and a check on a clean checkout. If a test passes it returns nil, and they become
// the site's recipe. The error says that they could not be run to their end.
func (d *Discovery) Try(ctx context.Context, setup, check string) (*Trial, error) {
	s := d.site
	on, err := s.baseFor(ctx, d.candidate(setup, check), s.sandboxes.Snapshot)
	if err != nil {
		return nil, err
	}
	trial, err := s.try(ctx, on, s.options.Frozen, d.deadline)
	if err == nil && trial == nil {
		trial, err = s.requireFailure(ctx, on)
	}
	switch {
	case err != nil:
		return nil, err
	case trial == nil:
		d.found = on
	case trial.progress == stillRunning:
		return nil, context.DeadlineExceeded
	}
	return trial, nil
}

// requireFailure refuses a check that names no test, unless it fails without the repository's files.
func (s *Site) requireFailure(ctx context.Context, on *base) (*Trial, error) {
	runs := s.baseline(on, s.options.Frozen, on.Recipe).Runs()
	if slices.ContainsFunc(runs, func(run proof.Run) bool { return run.Passed > 0 }) {
		return nil, nil
	}
	box, err := on.layer(ctx)
	if err != nil {
		return nil, err
	}
	script := "git ls-files -z | xargs -0 rm -f --\n" + on.Script(on.Check)
	result, err := box.Run(ctx, workspace.Command{Args: []string{"bash", "-c", script}, Timeout: s.setupTime()})
	if err := errors.Join(err, box.Close()); err != nil || result.ExitCode != 0 {
		return nil, err
	}
	const reason = "its check names no test, and succeeds even without the repository's files"
	return &Trial{Recipe: on.Recipe, Reason: reason, Command: on.Check}, nil
}
