package recipe

import (
	"path"
	"slices"
)

// toolchainLanguages are the languages that toolchainOf names.
var toolchainLanguages = map[string]language{"go": golang, "python": python, "node": node, "rust": rust, "java": java}

// uncovered returns the changed packages that the jobs' tests do not reach, where a regression would go unseen.
func uncovered(t *tree, jobs []ciJob, changed []string) []project {
	var found []project
	seen := map[[2]string]bool{}
	for _, name := range slices.Sorted(slices.Values(changed)) {
		dir, own := outsideData(path.Dir(name)), languageOf(name)
		if seen[[2]string{dir, path.Ext(name)}] || isAside(dir) {
			continue
		}
		seen[[2]string{dir, path.Ext(name)}] = true
		for _, p := range nearest(dir, func(dir string) []project { return projectsOf(t, dir, own) }) {
			if !slices.ContainsFunc(jobs, func(j ciJob) bool { return j.reaches(t, p, dir) }) {
				found = append(found, p)
			}
		}
	}
	return found
}

// reaches reports whether the job may test a package. Packages with one set-up are one workspace.
func (j ciJob) reaches(t *tree, changed project, dir string) bool {
	return slices.ContainsFunc(j.tests(), func(p place) bool {
		test := j.at(p)
		l, known := toolchainLanguages[test.toolchain]
		if !known {
			return true // a script can test anything
		}
		tested := nearest(test.dir, func(dir string) []project { return projectsOf(t, dir, l) })
		if tested == nil || optionValue(test.words, "--manifest-path --prefix --cwd --dir -C -f") != "" {
			return true // it names its package in another way
		}
		return tested[0].setup == changed.setup && !test.omitsCrate(t, dir)
	})
}

// omitsCrate reports whether Cargo tests the crate in its own folder only, and dir belongs to another.
func (s statement) omitsCrate(t *tree, dir string) bool {
	crate, _ := t.above(dir, "Cargo.toml")
	return first(s.words) == "cargo" && !containsAny(s.words, "--workspace --all") &&
		crate != s.dir && crateName(t, s.dir) != "" && optionValue(s.words, "-p --package") != crateName(t, crate)
}

// isAside reports whether a folder holds no part of the product.
func isAside(dir string) bool {
	return containsAny(nameWords(dir), "example examples doc docs test tests fuzz bench demo")
}
