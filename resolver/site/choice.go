package site

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// Choice is the recipe that a site uses, and how it came to that.
type Choice struct {
	Recipe recipe.Recipe
	// Problem is set if Recipe was tried and does not work. No other got further, then.
	Problem *Trial
	// PassedOver are the other recipes that were tried, in order.
	PassedOver []Trial
}

// Trial is a recipe that does not work on the untouched base.
type Trial struct {
	Recipe recipe.Recipe
	// Reason follows the word "because".
	Reason string
	// Command is the one that failed, and Output what it printed.
	Command, Output string

	progress progress
}

// progress is how far a recipe got.
type progress int

const (
	setupFailed progress = iota
	noTestRan
	noTestPassed
	// failsBeyondTests is a check in which tests pass, and something else fails.
	failsBeyondTests
	// stillRunning is no sign of a fault, and leaves no time for another recipe.
	stillRunning
)

// search is the state of the choice.
type search struct {
	mu      sync.Mutex
	current *base // nil until the site is frozen
	failed  []Trial
	final   *future[*base] // nil until a check has to decide
}

// Recipe returns the recipe for the repository as a whole, as far as the choice has come. It does not wait.
func (s *Site) Recipe() recipe.Recipe { return s.Choice().Recipe }

// Choice returns what is known by now.
func (s *Site) Choice() Choice {
	s.search.mu.Lock()
	defer s.search.mu.Unlock()
	choice := Choice{Recipe: s.candidates[0].Recipe}
	if s.search.current == nil {
		return choice
	}
	choice.Recipe = s.search.current.Recipe
	for _, trial := range s.search.failed {
		if sameCommands(trial.Recipe, choice.Recipe) {
			choice.Problem = &trial
		} else {
			choice.PassedOver = append(choice.PassedOver, trial)
		}
	}
	return choice
}

// Choose waits for the first recipe whose set-up works and in which a test passes on the frozen commit,
// or else for the one that gets furthest. The recipe is narrowed to the packages of any changed paths.
func (s *Site) Choose(ctx context.Context, changed []string) (Choice, error) {
	chosen, err := s.startSearch(s.options.Frozen).wait(ctx)
	choice := s.Choice()
	if err == nil {
		choice.Recipe = chosen.forPaths(changed)
	}
	return choice, err
}

func (s *Site) hasAlternatives() bool { return len(s.candidates) > 1 || s.mayDiscover() }

// current returns the base that new layers and proofs start from.
func (s *Site) current(ctx context.Context) (*base, error) {
	if _, err := s.frozen.wait(ctx); err != nil {
		return nil, err
	}
	s.search.mu.Lock()
	defer s.search.mu.Unlock()
	return s.search.current, nil
}

func (s *Site) adopt(chosen *base) *base {
	s.search.mu.Lock()
	defer s.search.mu.Unlock()
	s.search.current = chosen
	return chosen
}

func (s *Site) noteFailed(trial Trial) {
	s.search.mu.Lock()
	defer s.search.mu.Unlock()
	isSame := func(other Trial) bool { return sameCommands(trial.Recipe, other.Recipe) }
	if !slices.ContainsFunc(s.search.failed, isSame) {
		s.search.failed = append(s.search.failed, trial)
	}
}

// startSearch begins the one search. The first recipe is kept if a test passes on before, where
// the check must run anyway. Only the frozen commit can have it passed over.
func (s *Site) startSearch(before string) *future[*base] {
	s.search.mu.Lock()
	defer s.search.mu.Unlock()
	if s.search.final != nil {
		return s.search.final
	}
	s.search.final = start(s, func(ctx context.Context) (*base, error) {
		first, err := s.frozen.wait(ctx)
		if err != nil {
			return nil, err
		}
		deadline := time.Now().Add(s.setupTime())
		if before != s.options.Frozen {
			trial, err := s.try(ctx, first, before, deadline)
			if err != nil || trial == nil || !s.hasAlternatives() {
				return first, err
			}
		}
		return s.searchFrom(ctx, first, deadline)
	})
	return s.search.final
}

// searchFrom goes on from the first candidate whose set-up worked.
func (s *Site) searchFrom(ctx context.Context, first *base, deadline time.Time) (*base, error) {
	isFirst := func(c candidate) bool { return sameCommands(c.Recipe, first.Recipe) }
	best, furthest := first, setupFailed
	for _, c := range s.candidates[slices.IndexFunc(s.candidates, isFirst):] {
		on, err := s.baseFor(ctx, c, s.sandboxes.TrustedSnapshot)
		if err != nil {
			return nil, err
		}
		trial, err := s.try(ctx, on, s.options.Frozen, deadline)
		if err != nil {
			return nil, err
		}
		if trial == nil {
			return s.adopt(on), nil
		}
		s.noteFailed(*trial)
		if trial.progress > furthest {
			best, furthest = on, trial.progress
		}
		if time.Now().After(deadline) {
			break
		}
	}
	s.adopt(best)
	if furthest == failsBeyondTests { // the tests are found
		return best, nil
	}
	if found := s.discover(ctx, best, deadline); found != nil {
		return s.adopt(found), nil
	}
	return best, nil
}

// try runs a base's check on a commit. It returns nil if a test passes.
func (s *Site) try(ctx context.Context, on *base, commit string, deadline time.Time) (*Trial, error) {
	if on.failure != nil {
		return new(on.failure.trial(on.Recipe)), nil
	}
	if on.Check == "" {
		return &Trial{Recipe: on.Recipe, Reason: "it has no check", progress: noTestRan}, nil
	}
	commands, err := s.recipeOf(ctx, on.candidate, commit, nil)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	baseline := s.baseline(on, commit, commands)
	passes, err := baseline.TestsPass(ctx)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		const reason = "its check took more than half of the run's time"
		return &Trial{Recipe: on.Recipe, Reason: reason, Command: on.Check, progress: stillRunning}, nil
	case err != nil:
		return nil, err
	case !passes:
		return new(checkTrial(on.Recipe, baseline.Runs())), nil
	}
	run, broken := baseline.Broken()
	if !broken || len(s.candidates) == 1 {
		return nil, nil
	}
	reason := fmt.Sprintf("its check fails, although no test does (exit status %d)", run.ExitCode)
	return &Trial{
		Recipe: on.Recipe, Reason: reason, Command: run.Command, Output: run.Output, progress: failsBeyondTests,
	}, nil
}

func (f Failure) trial(of recipe.Recipe) Trial {
	return Trial{Recipe: of, Reason: "its set-up failed (" + f.Summary() + ")", Command: f.Command, Output: f.Output}
}

// checkTrial explains a check in which no test passed by the part that got furthest.
func checkTrial(of recipe.Recipe, runs []proof.Run) Trial {
	trial := Trial{Recipe: of, Reason: "its check ran no test", Command: of.Check, progress: noTestRan}
	for i, run := range runs {
		if run.Failed+run.Skipped > 0 {
			trial.Reason, trial.progress = "no test passed in its check", noTestPassed
			trial.Command, trial.Output = run.Command, run.Output
			return trial
		}
		if i == 0 {
			trial.Reason = fmt.Sprintf("its check ran no test (exit status %d)", run.ExitCode)
			trial.Command, trial.Output = run.Command, run.Output
		}
	}
	return trial
}
