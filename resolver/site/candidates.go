package site

import (
	"context"
	"io/fs"
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// candidate is a recipe for the frozen commit as a whole, with the settings laid over it.
type candidate struct {
	recipe.Recipe
	// forPaths narrows it to the packages that hold some paths.
	forPaths func(changed []string) recipe.Recipe
}

// candidates lists the recipes that are worth a try, best first. There is always one.
func (o Options) candidates(frozen fs.FS) []candidate {
	if o.Check != "" {
		return []candidate{o.candidate(frozen, recipe.WithoutCI)}
	}
	var all []candidate
	for i, detected := range recipe.Candidates(frozen, nil) {
		all = append(all, o.candidate(frozen, func(files fs.FS, changed []string) recipe.Recipe {
			if len(changed) == 0 {
				return detected
			}
			return recipe.Candidates(files, changed)[i]
		}))
	}
	var worthwhile []candidate
	for _, c := range all {
		isTwin := func(other candidate) bool { return sameCommands(c.Recipe, other.Recipe) }
		if c.Check != "" && !slices.ContainsFunc(worthwhile, isTwin) {
			worthwhile = append(worthwhile, c)
		}
	}
	if worthwhile == nil {
		return all[len(all)-1:] // the one that takes least from CI
	}
	return worthwhile
}

func (o Options) candidate(frozen fs.FS, detect func(fs.FS, []string) recipe.Recipe) candidate {
	forPaths := func(changed []string) recipe.Recipe { return o.complete(frozen, detect(frozen, changed)) }
	return candidate{forPaths(nil), forPaths}
}

// manifests returns what a tree's manifests give, without a look at its workflows.
func (o Options) manifests(files fs.FS, changed []string) recipe.Recipe {
	return o.complete(files, recipe.Detect(files, changed))
}

// complete lays the settings over a recipe, and adds the versions that its tree declares.
func (o Options) complete(files fs.FS, r recipe.Recipe) recipe.Recipe {
	command := func(setting string) string {
		if setting == config.None {
			return ""
		}
		return setting
	}
	if o.Setup != "" {
		r.Setup, r.SetupFrom, r.Builds = command(o.Setup), "the setup setting", true
	}
	if o.Check != "" {
		r.Check, r.CheckFrom = command(o.Check), "the check setting"
		r.Gates, r.NotRun = nil, nil
	}
	r = recipe.Provide(files, r)
	if o.Setup == config.None {
		r.Versions = nil
	}
	return r
}

// setupOf is all that a recipe's set-up runs.
func setupOf(r recipe.Recipe) string { return r.Toolchains() + r.Script(r.Setup) }

func sameSetup(a, b recipe.Recipe) bool { return setupOf(a) == setupOf(b) }

func sameCommands(a, b recipe.Recipe) bool { return sameSetup(a, b) && a.Check == b.Check }

// recipeOf applies a candidate to another commit. Of that commit it reads only the manifests, and only where
// the candidate came from manifests: they decide what is installed, and which packages there are to check.
func (s *Site) recipeOf(ctx context.Context, c candidate, commit string, changed []string) (recipe.Recipe, error) {
	trusted := c.Recipe
	if len(changed) > 0 {
		trusted = c.forPaths(changed)
	}
	if commit == s.options.Frozen {
		return trusted, nil
	}
	files, err := s.options.Git.FS(commit)
	if err != nil {
		return recipe.Recipe{}, err
	}
	was, own := s.options.manifests(s.frozenFiles, changed), s.options.manifests(files, changed)
	result := trusted.Following(was, own)
	if trusted.Check != was.Check || own.Check == was.Check {
		return result, nil
	}
	change, err := s.options.Git.Compare(ctx, s.options.Frozen, commit)
	switch {
	case trusted.Check == "" || hasManifest(change, git.Deleted, git.Renamed):
		result.Check, result.CheckFrom = own.Check, own.CheckFrom
	case hasManifest(change, git.Added):
		result = result.AlsoChecking(own)
	}
	return result, err
}

func hasManifest(change git.Change, statuses ...git.Status) bool {
	return slices.ContainsFunc(change.Files, func(file git.FileChange) bool {
		return slices.Contains(statuses, file.Status) && recipe.AffectSetup(file.Paths())
	})
}
