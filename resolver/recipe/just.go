package recipe

import "regexp"

var justfiles = []string{"justfile", "Justfile", ".justfile"}

// justTest matches a recipe named test that needs no arguments.
var justTest = regexp.MustCompile(`(?m)^@?tests?( +(\*\$?[\w-]+|[+$]*[\w-]+ *= *("[^"]*"|'[^']*'|[\w-]+)))* *:([^=]|$)`)

var justName = regexp.MustCompile(`tests?`)

func justProject(t *tree, dir string) (project, bool) {
	for _, name := range justfiles {
		if !t.has(dir, name) {
			continue
		}
		if line := justTest.FindString(t.text(dir, name)); line != "" {
			check := inFolder(dir, "just "+justName.FindString(line))
			return project{setup: pythonTool("just"), check: check}, true
		}
	}
	return project{}, false
}
