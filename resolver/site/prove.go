package site

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// stagesPerCore is more than one, since tests spend much of their time waiting.
const stagesPerCore = 3

// sideBySide returns how many stages may run at once. It is zero where sandboxes
// share ports or paths, and must take turns.
func (s *Site) sideBySide() int {
	if box := s.options.Sandbox; box.Kind == sandbox.None || len(box.ForwardPorts) > 0 {
		return 0
	}
	return stagesPerCore * runtime.GOMAXPROCS(0)
}

// CheckBase starts the check on the commit that a proof will compare with, unless it would get in the agent's way.
func (s *Site) CheckBase(before string) error {
	if s.sideBySide() == 0 {
		return nil
	}
	commands, err := s.recipeOf(before, nil)
	if err == nil {
		s.baseline(before, commands)
	}
	return err
}

// baselines holds the check's runs on the base, for all proofs of a site.
type baselines struct {
	mu    sync.Mutex
	known map[[3]string]*proof.Baseline
}

func (s *Site) baseline(before string, commands recipe.Recipe) *proof.Baseline {
	key := [3]string{before, commands.Setup, commands.Check}
	s.baselines.mu.Lock()
	defer s.baselines.mu.Unlock()
	if s.baselines.known[key] == nil {
		prepare := func(ctx context.Context) (proof.Tree, error) {
			return s.treeFor(ctx, s.kept, target{commit: before, commands: commands, forAgent: true})
		}
		baseline := proof.StartBaseline(s.open, prepare, commands, s.options.Secrets)
		s.background.Go(baseline.Wait)
		s.baselines.known[key] = baseline
	}
	return s.baselines.known[key]
}

// Prove tests tree against the commit before, in fresh layers that hold nothing of the agent's.
func (s *Site) Prove(ctx context.Context, before, tree, testCommand string) (report proof.Report, err error) {
	repo := s.options.Git
	// A deadline is for the tests: the proof names the one that it cut short.
	reading := context.WithoutCancel(ctx)
	change, compared := repo.Compare(reading, before, tree)
	paths := change.Paths()
	base, readBase := repo.FS(before)
	changed, readChanged := repo.FS(tree)
	if err := errors.Join(compared, readBase, readChanged); err != nil {
		return proof.Report{}, err
	}
	// The check is the one from before the change, which therefore cannot swap it,
	// unless the change brings the first.
	ofBase := s.override(recipe.Detect(base, paths))
	commands := ofBase
	if commands.Check == "" {
		commands = s.override(recipe.Detect(changed, paths))
		ofBase.Check = commands.Check
	}
	open, cancel := context.WithCancel(s.open)
	own := s.newTrees(open)
	defer func() {
		cancel()
		err = errors.Join(err, own.remove())
	}()
	return proof.Prove(ctx, proof.Request{
		Base: base, Changed: changed, Paths: paths, TestCommand: testCommand, Secrets: s.options.Secrets,
		Recipe: commands, SideBySide: s.sideBySide(),
		Search:   func(words []string) ([]string, error) { return repo.Grep(reading, tree, words) },
		Baseline: func() *proof.Baseline { return s.baseline(before, ofBase) },
		Prepare: func(ctx context.Context, variant proof.Variant) (proof.Tree, error) {
			wanted, err := s.targetOf(change, variant)
			if err != nil {
				return proof.Tree{}, err
			}
			if wanted.commit == before && !wanted.again {
				wanted.forAgent = true
				return s.treeFor(ctx, s.kept, wanted)
			}
			return s.treeFor(ctx, own, wanted)
		},
	})
}

// targetOf commits a variant of a change, and finds how that is set up.
func (s *Site) targetOf(change git.Change, variant proof.Variant) (target, error) {
	objects := s.options.Git.Objects()
	base, all, err := s.options.Git.EditsOf(change)
	if err != nil {
		return target{}, err
	}
	edits := git.Edits{}
	for _, name := range variant.Take {
		edits[name] = all[name]
	}
	for name, content := range variant.Write {
		var blob plumbing.Hash
		if blob, err = objects.WriteBlob(content); err != nil {
			return target{}, err
		}
		edits[name] = git.Node{Mode: all[name].Mode, ID: blob}
	}
	tree, err := objects.Edit(base, edits)
	if err != nil {
		return target{}, err
	}
	commit, err := s.commitOf(tree.String(), change.Base)
	if err != nil {
		return target{}, err
	}
	commands, err := s.recipeOf(commit, change.Paths())
	return target{commit: commit, commands: commands, again: variant.Again}, err
}

func (s *Site) recipeOf(commit string, changed []string) (recipe.Recipe, error) {
	files, err := s.options.Git.FS(commit)
	if err != nil {
		return recipe.Recipe{}, err
	}
	return s.override(recipe.Detect(files, changed)), nil
}

func (s *Site) treeFor(ctx context.Context, from *trees, wanted target) (proof.Tree, error) {
	result, err := from.get(ctx, wanted)
	tree := proof.Tree{Open: func(ctx context.Context) (workspace.Workspace, error) {
		layer, err := result.layer(ctx)
		return withSecrets{layer, s.options.Secrets}, err
	}}
	if failure := result.failure; failure != nil {
		tree.Refused = failure.Refused
		tree.FailedSetup = &proof.Run{
			Stage: proof.Setup, Command: failure.Command, Output: failure.Output,
			ExitCode: failure.ExitCode, TimedOut: failure.TimedOut, Duration: failure.Duration,
		}
	}
	return tree, err
}

// withSecrets gives each command that the bot runs the secrets that it names.
type withSecrets struct {
	workspace.Workspace
	secrets tool.Secrets
}

func (w withSecrets) Run(ctx context.Context, command workspace.Command) (workspace.Result, error) {
	named, err := w.secrets.EnvFor(ctx, strings.Join(command.Args, " "))
	if err != nil {
		return workspace.Result{}, err
	}
	command.Env = slices.Concat(command.Env, named)
	return w.Workspace.Run(ctx, command)
}
