package recipe

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// workspace says how the packages of one repository refer to each other.
type workspace struct {
	// manifest is the file in which a package names those that it depends on.
	manifest string
	// name returns what others call the package in dir.
	name func(t *tree, dir string) string
	// members lists the folders that the workspace around dir declares. It may be nil.
	members func(t *tree, dir string) []string
	// implicit says that a member can use any other without naming it.
	implicit bool
}

// affected returns the package in dir, if there is one, and those that depend on it.
func affected(t *tree, dir string, l language) []project {
	return append(projectsOf(t, dir, l), dependents(t, dir, l)...)
}

// dependents returns the packages that need the one in dir, directly or through others.
func dependents(t *tree, dir string, candidates ...language) []project {
	var projects []project
	for _, l := range candidates {
		w := l.workspace
		if w.name == nil || !t.has(dir, w.manifest) {
			continue
		}
		others := w.around(t, dir)
		var users []string
		if w.implicit {
			users = w.members(t, dir)
		}
		for found := []string{dir}; len(found) > 0; found = found[1:] {
			name := w.name(t, found[0])
			if name == "" {
				continue
			}
			quoted := regexp.QuoteMeta(strings.ToValidUTF8(name, ""))
			named := regexp.MustCompile(`(?m)(^|["'\s])` + quoted + `["'\s<>=~\[]`)
			for _, other := range slices.Clone(others) {
				if slices.Contains(users, other) || named.MatchString(t.text(other, w.manifest)) {
					others = slices.DeleteFunc(others, func(folder string) bool { return folder == other })
					found, projects = append(found, other), append(projects, projectsOf(t, other, l)...)
				}
			}
		}
	}
	return projects
}

// around lists the declared members, and the packages above and beside dir, which may refer to it by a path.
func (w workspace) around(t *tree, dir string) []string {
	var folders []string
	if w.members != nil {
		folders = w.members(t, dir)
	}
	for folder := range upwards(dir) {
		if folder != dir {
			folders = append(append(folders, folder), subfolders(t, folder)...)
		}
	}
	slices.Sort(folders)
	return slices.DeleteFunc(slices.Compact(folders), func(folder string) bool {
		return folder == dir || !t.has(folder, w.manifest)
	})
}

// expand returns the folders below root that match the patterns, in which ** is up to two levels.
func (t *tree) expand(root string, patterns []string) []string {
	var found []string
	for _, pattern := range patterns {
		if strings.Contains(pattern, "**") {
			levels := []string{strings.ReplaceAll(pattern, "**", "*"), strings.ReplaceAll(pattern, "**", "*/*")}
			found = append(found, t.expand(root, levels)...)
			continue
		}
		folders := []string{root}
		for element := range strings.SplitSeq(path.Clean(pattern), "/") {
			folders = t.children(folders, element)
		}
		found = append(found, folders...)
	}
	return found
}

func (t *tree) children(folders []string, pattern string) []string {
	var found []string
	for _, folder := range folders {
		for _, entry := range t.list(folder) {
			if matched, _ := path.Match(pattern, entry.Name()); matched && entry.IsDir() {
				found = append(found, path.Join(folder, entry.Name()))
			}
		}
	}
	return found
}
