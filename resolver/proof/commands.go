package proof

import "github.com/issueresolver/issue-resolver/resolver/recipe"

// Commands is recipe.Recipe.
type Commands = recipe.Recipe

// These have moved to the package recipe.
var (
	Detect      = recipe.Detect
	AffectSetup = recipe.AffectSetup
)
