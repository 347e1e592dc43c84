package proof

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// slowTree stands for a tree whose set-up and tests take minutes, which only a fake clock can wait for.
type slowTree struct {
	workspace.Workspace
	setup, tests time.Duration
	tap          string
}

func (s slowTree) prepare(ctx context.Context) (Tree, error) {
	return Tree{Open: func(context.Context) (workspace.Workspace, error) { return s, nil }}, pause(ctx, s.setup)
}

func (slowTree) Close() error { return nil }

func (s slowTree) Run(ctx context.Context, command workspace.Command) (workspace.Result, error) {
	switch script := command.Args[2]; {
	case strings.Contains(script, "endless-gate"):
		return workspace.Result{}, pause(ctx, time.Hour)
	case strings.Contains(script, "run-tests"):
		result := workspace.Result{Output: []byte("1..1\n" + s.tap), ExitCode: strings.Count(s.tap, "not ok")}
		return result, pause(ctx, s.tests)
	}
	return workspace.Result{}, nil
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func TestSlowStagesAreWaitedFor(t *testing.T) {
	t.Parallel()
	const old, fixed, unfixed = "ok 1 old\n", "ok 1 new\n", "not ok 1 new\n"
	const slow = 3 * time.Minute
	for name, test := range map[string]struct {
		base, before, after slowTree
		gates               []recipe.Gate
		verdict             Verdict
		flags               int
	}{
		"set-up without the change": {
			base: slowTree{tap: old}, before: slowTree{setup: slow, tap: unfixed}, after: slowTree{tap: old + fixed}, verdict: Proven,
		},
		"the base, where the change fails at once": {
			base: slowTree{tests: slow, tap: old}, after: slowTree{tap: "not ok 1 old\n" + fixed}, before: slowTree{tap: fixed}, verdict: Failing,
		},
		"the base, where the change runs only its own test": {
			base: slowTree{tests: slow, tap: old}, before: slowTree{tap: unfixed}, after: slowTree{tap: fixed}, verdict: Proven, flags: 1,
		},
		"but not a gate that never ends": {
			base: slowTree{tap: old}, before: slowTree{tap: unfixed}, after: slowTree{tap: old + fixed},
			gates: []recipe.Gate{{Name: "Watch", Command: "endless-gate"}}, verdict: Proven,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), 15*time.Minute)
				defer cancel()
				commands := recipe.Recipe{Check: "run-tests", Gates: test.gates}
				baseline := StartBaseline(ctx, test.base.prepare, commands, nil)
				report, err := Prove(ctx, Request{
					Base: fstest.MapFS{}, Changed: fstest.MapFS{}, Paths: []string{"a.go", "a_test.go"},
					TestCommand: WholeCheck, Recipe: commands, Baseline: func() *Baseline { return baseline },
					Prepare: func(ctx context.Context, variant Variant) (Tree, error) {
						switch {
						case slices.Contains(variant.Take, "a.go"):
							return test.after.prepare(ctx)
						case variant.Take != nil:
							return test.before.prepare(ctx)
						}
						return test.base.prepare(ctx)
					},
				})
				if err != nil || report.Verdict != test.verdict || len(report.Flags) != test.flags {
					t.Errorf("got %+v, %v", report, err)
				}
			})
		})
	}
}
