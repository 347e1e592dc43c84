package site

import (
	"context"
	"path"

	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// removesPackagedFile reports whether a change takes away a file that a manifest names,
// such as a README, without which the package may not install.
func (s *Site) removesPackagedFile(ctx context.Context, change git.Change) (bool, error) {
	var names []string
	for _, file := range change.Files {
		if file.Status == git.Deleted || file.Status == git.Renamed {
			for _, name := range file.Paths() {
				names = append(names, path.Base(name))
			}
		}
	}
	if names == nil {
		return false, nil
	}
	users, err := s.options.Git.Grep(ctx, change.Tree, names, recipe.IsManifest)
	return len(users) > 0, err
}
