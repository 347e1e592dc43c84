package recipe

import (
	"slices"
	"strings"
)

// makefiles are the names that Make looks for, in its order.
var makefiles = []string{"GNUmakefile", "makefile", "Makefile"}

// IsMakefile reports whether Make would read a file.
func IsMakefile(name string) bool { return matches(name, makefiles...) }

// makeProject turns to just where Make has no target for the tests.
func makeProject(t *tree, dir string) (project, bool) {
	for _, name := range makefiles {
		if !t.has(dir, name) {
			continue
		}
		targets := makeTargets(t.text(dir, name))
		for _, target := range []string{"test", "check", "tests"} {
			if slices.Contains(targets, target) {
				return project{check: inFolder(dir, "make "+target)}, true
			}
		}
		break
	}
	return justProject(t, dir)
}

func makeTargets(makefile string) []string {
	var targets []string
	for line := range strings.Lines(makefile) {
		names, rest, isRule := strings.Cut(line, ":")
		assigns := strings.HasPrefix(strings.TrimLeft(rest, ":"), "=")
		if isRule && line[0] != '\t' && !strings.ContainsAny(names, "=#") && !assigns {
			targets = append(targets, strings.Fields(names)...)
		}
	}
	return targets
}
