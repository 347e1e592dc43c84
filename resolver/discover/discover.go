// Package discover has a model find a set-up and a check, where no detected ones make a test pass.
// The model sees the trusted commit, and neither the issue nor a secret.
package discover

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/issueresolver/issue-resolver/agentcore/budget"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/site"
)

// Memory keeps each repository's recipe from run to run.
type Memory interface {
	// Recipe returns the zero value if there is none.
	Recipe(ctx context.Context, owner, repository string) (record.Discovered, error)
	// SaveRecipe forgets the recipe if it is given the zero value.
	SaveRecipe(ctx context.Context, owner, repository string, found record.Discovered) error
}

// Finder looks for the recipe of one run.
type Finder struct {
	Model    llm.Model
	Settings config.Config
	// Sandbox tells the model what its commands can reach.
	Sandbox string
	// Secrets are only masked: a set-up that the settings give may have left one in a file.
	Secrets *secret.Registry
	// Budget and Log are the run's.
	Budget *budget.Budget
	Log    *event.Log

	// Memory may be nil.
	Memory            Memory
	Owner, Repository string
}

// Find is a site's Discover. A run goes on without a recipe, so whatever goes wrong is only a notice.
func (f Finder) Find(ctx context.Context, place *site.Discovery) {
	err := f.find(ctx, place)
	switch {
	case err == nil || errors.Is(ctx.Err(), context.Canceled):
	case ctx.Err() != nil:
		record.Tellf(f.Log, "The search for a set-up and a check ran out of time; the setting is `timeout`.")
	default:
		record.Tellf(f.Log, "The search for a set-up and a check ended: %s.", record.Plain(err.Error()))
	}
}

func (f Finder) find(ctx context.Context, place *site.Discovery) error {
	works, err := f.recall(ctx, place)
	if err != nil || works || !hasTests(place.Files) {
		return err
	}
	found, err := f.converse(ctx, place)
	if err != nil {
		return err
	}
	// This runs nothing again, unless the conversation had ended before the run was resumed.
	trial, err := f.use(ctx, place, found)
	if err != nil {
		return err
	}
	if trial != nil {
		return errors.New("the commands that the model had found no longer work, because " + trial.Reason)
	}
	return f.remember(ctx, found)
}

// recall reports whether a remembered recipe still works, and forgets one that does not.
func (f Finder) recall(ctx context.Context, place *site.Discovery) (bool, error) {
	if f.Memory == nil {
		return false, nil
	}
	known, err := f.Memory.Recipe(ctx, f.Owner, f.Repository)
	if err != nil || known.Check == "" {
		return false, err
	}
	trial, err := f.use(ctx, place, known)
	if err != nil || trial == nil {
		return err == nil, err
	}
	place.Failed = append(place.Failed, *trial)
	record.Tellf(f.Log, "The recipe that an earlier run found was dropped, because %s.", record.Plain(trial.Reason))
	return false, f.remember(ctx, record.Discovered{})
}

// use makes a recipe the run's if it works, and otherwise says why it does not.
func (f Finder) use(ctx context.Context, place *site.Discovery, found record.Discovered) (*site.Trial, error) {
	trial, err := place.Try(ctx, found.Setup, found.Check)
	if err != nil || trial != nil {
		return trial, err
	}
	found.Setup = cmp.Or(place.FixedSetup, found.Setup, site.NoSetup)
	return nil, record.Append(f.Log, found)
}

func (f Finder) remember(ctx context.Context, found record.Discovered) error {
	if f.Memory == nil {
		return nil
	}
	return f.Memory.SaveRecipe(ctx, f.Owner, f.Repository, found)
}

// hasTests spares the conversation where there is nothing for it to find.
func hasTests(files fs.FS) (found bool) {
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil
		}
		found = recipe.IsTest(name) && !recipe.IsProse(name)
		if inline := recipe.InlineTests(name); !found && inline != nil {
			text, _ := fs.ReadFile(files, name) // what cannot be read has no tests
			found = inline.Match(text)
		}
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}
