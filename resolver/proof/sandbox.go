package proof

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// brokenSetup ends a proof whose change breaks the set-up.
type brokenSetup struct{ output string }

func (e *brokenSetup) Error() string { return "the change breaks the set-up" }

// includes reports whether a stage's tree takes a changed file.
func (s Stage) includes(name string) bool {
	return s != Base && (s != Before || recipe.IsTest(name))
}

// inSandbox gives use a fresh sandbox that is set up for the step's tree.
func (p *prover) inSandbox(ctx context.Context, s step, use func(workspace.Workspace) error) error {
	setUpAndUse := func(sandbox workspace.Workspace) error {
		if err := p.setUp(ctx, sandbox, s); err != nil {
			return err
		}
		return use(sandbox)
	}
	failure := p.open(ctx, s, setUpAndUse)
	if broken := (*brokenSetup)(nil); !errors.As(failure, &broken) {
		return failure
	}
	// A set-up that fails on the base too is not the change's fault, and the
	// tests may work without it.
	err := p.open(ctx, step{stage: Base, command: p.Setup}, func(sandbox workspace.Workspace) error {
		setup, err := p.runSetup(ctx, sandbox)
		p.baseSetupFails = !setup.OK()
		return err
	})
	switch {
	case err != nil:
		return err
	case !p.baseSetupFails:
		return failure
	}
	return p.open(ctx, s, setUpAndUse)
}

// setUp runs the set-up if the frozen state may not fit the step's tree.
func (p *prover) setUp(ctx context.Context, sandbox workspace.Workspace, s step) error {
	differs := func(name string) bool { return s.stage.includes(name) && recipe.IsManifest(name) }
	if p.Setup == "" || (!p.Stale && !slices.ContainsFunc(p.Paths, differs)) {
		return nil
	}
	setup, err := p.runSetup(ctx, sandbox)
	if err == nil && !setup.OK() && s.key().stage == After && !p.baseSetupFails {
		return &brokenSetup{setup.Output}
	}
	return err
}

// open gives use a fresh sandbox that holds the step's tree.
func (p *prover) open(ctx context.Context, s step, use func(workspace.Workspace) error) (err error) {
	defer func() {
		var late *outOfTime
		if err != nil && !errors.As(err, &late) && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = &outOfTime{command: s.command}
		}
	}()
	if err := ctx.Err(); err != nil {
		return err
	}
	sandbox, err := p.Open(ctx, s.stage.includes)
	if err != nil {
		return fmt.Errorf("open a sandbox: %w", err)
	}
	defer func() { err = errors.Join(err, sandbox.Close()) }()

	if s.stage == Before {
		if err := p.applyInlineTests(ctx, sandbox); err != nil {
			return err
		}
	}
	// Cargo, Make and Maven trust time stamps, and what they find built may come
	// from the other version of a file.
	paths := []byte(strings.Join(p.Paths, "\x00"))
	if _, err := runScript(ctx, sandbox, "xargs -0 touch -ch -- 2>/dev/null || true", paths...); err != nil {
		return err
	}
	return use(sandbox)
}
