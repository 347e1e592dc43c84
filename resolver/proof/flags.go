package proof

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// findFlags reads a change for what could have bought its result.
func findFlags(change Request) []Flag {
	var flags []Flag
	var tests []testFileChange
	for _, name := range slices.Sorted(slices.Values(change.Paths)) {
		flags = append(flags, configFlags(change, name)...)
		if !recipe.IsManifest(name) && (recipe.IsTest(name) || recipe.InlineTests(name) != nil) {
			before, after := change.texts(name)
			_, err := fs.Stat(change.Changed, name)
			tests = append(tests, readTestFile(name, before, after, err != nil))
		}
	}
	return append(testFlags(tests), flags...)
}

func (r Request) texts(name string) (before, after string) {
	return recipe.ReadText(r.Base, name), recipe.ReadText(r.Changed, name)
}

func configFlags(change Request, name string) []Flag {
	var dependencies, config bool
	switch {
	case recipe.IsManifest(name):
		before, after := change.texts(name)
		dependencies, config = recipe.CompareManifest(name, before, after)
	case recipe.IsMakefile(name):
		config = strings.Contains(change.Check+"\n"+change.TestCommand, "make ")
	default:
		config = recipe.IsTestConfig(name)
	}
	var flags []Flag
	if dependencies {
		flags = append(flags, Flag{Dependencies, name, "dependencies changed"})
	}
	if config {
		flags = append(flags, Flag{TestConfig, name, "the test configuration changed"})
	}
	return flags
}

func flagged(flags []Flag, kinds ...FlagKind) bool {
	return slices.ContainsFunc(flags, func(flag Flag) bool { return slices.Contains(kinds, flag.Kind) })
}
