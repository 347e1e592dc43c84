package proof

import (
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// findFlags reads a change for what no run can show.
func findFlags(change Request, isTest map[string]bool) []Flag {
	var flags []Flag
	var files []testFile
	for _, name := range slices.Sorted(slices.Values(change.Paths)) {
		flags = append(flags, configFlags(change, name)...)
		if isTest[name] && !recipe.IsManifest(name) {
			before, after := change.texts(name)
			files = append(files, testFile{name, before, after})
		} else if recipe.InlineTests(name) != nil {
			before, after := change.texts(name)
			files = append(files, testFile{name, inlineTests(name, before), inlineTests(name, after)})
		}
	}
	return append(shrunkTests(files), flags...)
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

func appendFlag(flags []Flag, kind FlagKind, file, phrase string, tests []string) []Flag {
	if tests == nil {
		return flags
	}
	return append(flags, Flag{kind, file, phrase + some(tests)})
}
