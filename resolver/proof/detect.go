package proof

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/filekind"
)

// The search for packages, when neither the root nor the change names any.
const (
	searchDepth    = 3
	searchFolders  = 200
	searchPackages = 8
)

// Folders under HOME.
const (
	toolsBin = ".local/bin"
	venv     = ".resolver/venv"
)

// project is how one package is prepared and checked, from the repository's root.
type project struct {
	setup, check string
	folders      map[string]string
}

// ecosystem recognises the packages of one language or build tool.
type ecosystem struct {
	extensions string // of its source files
	detect     func(t *tree, dir string) (project, bool)
}

func (e ecosystem) owns(name string) bool { return oneOf(path.Ext(name), e.extensions) }

func ecosystems() []ecosystem {
	return []ecosystem{
		{".go", goProject},
		{".py .pyi", pythonProject},
		{".js .jsx .cjs .mjs .ts .tsx .cts .mts .vue .svelte", nodeProject},
		{".rs", rustProject},
		{".java .kt .scala .groovy", jvmProject},
	}
}

// Detect finds the commands for the packages that hold the changed paths. Where
// those name none it takes the root, or else the first 8 packages in the 200
// folders nearest to it, 3 levels down at most. It reads only the folders that
// it needs, so the size of the tree does not matter.
func Detect(fsys fs.FS, changed []string) Commands {
	t := newTree(fsys)
	projects := changedProjects(t, changed)
	if !checkable(projects) {
		projects = searchProjects(t)
	}

	commands := Commands{Path: []string{venv + "/bin", toolsBin}, Folders: map[string]string{}}
	var setups, checks []string
	for _, p := range projects {
		setups, checks = appendNew(setups, p.setup), appendNew(checks, p.check)
		maps.Copy(commands.Folders, p.folders)
	}
	if t.has(".openhands", "setup.sh") {
		setups = []string{scriptCommand(t, ".openhands/setup.sh")}
	}
	if t.has(".openhands", "pre-commit.sh") {
		checks = append(checks, scriptCommand(t, ".openhands/pre-commit.sh"))
	}
	commands.Setup, commands.Check = join(setups), join(checks)
	return commands
}

// scriptCommand runs a script that may lack its executable bit, or have been
// saved on Windows, which bash cannot read.
func scriptCommand(t *tree, name string) string {
	if raw, _ := fs.ReadFile(t.fsys, name); string(raw) != t.text(name) {
		return `bash -c "$(sed $'1s/^\xef\xbb\xbf//;s/\r$//' ` + name + `)" ` + name
	}
	return "bash " + name
}

// changedProjects gives each source file to the nearest package of its language,
// and any other file to the nearest package that has a check.
func changedProjects(t *tree, changed []string) []project {
	var projects []project
	seen := map[[2]string]bool{}
	for _, name := range slices.Sorted(slices.Values(changed)) {
		dir, extension := outsideData(path.Dir(name)), path.Ext(name)
		if seen[[2]string{dir, extension}] {
			continue
		}
		seen[[2]string{dir, extension}] = true
		own := slices.DeleteFunc(ecosystems(), func(e ecosystem) bool { return !e.owns(name) })
		found := nearest(dir, func(dir string) []project { return projectsOf(t, dir, own) })
		if found == nil {
			found = nearest(dir, func(dir string) []project { return projectsIn(t, dir) })
		}
		projects = append(projects, found...)
	}
	return projects
}

func nearest(dir string, detect func(dir string) []project) []project {
	for folder := range upwards(dir) {
		if found := detect(folder); checkable(found) {
			return found
		}
	}
	return nil
}

func searchProjects(t *tree) []project {
	projects := projectsIn(t, ".")
	if checkable(projects) {
		return projects
	}
	queue, packages := subfolders(t, "."), 0
	for i := 0; i < min(len(queue), searchFolders) && packages < searchPackages; i++ {
		if found := projectsIn(t, queue[i]); checkable(found) {
			projects = append(projects, found...)
			packages++
		} else if strings.Count(queue[i], "/")+1 < searchDepth {
			queue = append(queue, subfolders(t, queue[i])...)
		}
	}
	return projects
}

func subfolders(t *tree, dir string) []string {
	var folders []string
	for _, entry := range t.list(dir) {
		name := entry.Name()
		if entry.IsDir() && name[0] != '.' && !isDataFolder(name) && !oneOf(name, "examples docs") {
			folders = append(folders, path.Join(dir, name))
		}
	}
	return folders
}

// projectsIn turns to a Makefile only where nothing else gives a check.
func projectsIn(t *tree, dir string) []project {
	projects := projectsOf(t, dir, ecosystems())
	if !checkable(projects) {
		if p, ok := makeProject(t, dir); ok {
			projects = append(projects, p)
		}
	}
	return projects
}

func projectsOf(t *tree, dir string, candidates []ecosystem) []project {
	var projects []project
	for _, candidate := range candidates {
		if p, ok := candidate.detect(t, dir); ok {
			projects = append(projects, p)
		}
	}
	return projects
}

func checkable(projects []project) bool {
	return slices.ContainsFunc(projects, func(p project) bool { return p.check != "" })
}

// outsideData returns the part of dir above any folder of fixtures or vendored
// code, whose manifests describe no package of the repository.
func outsideData(dir string) string {
	names := strings.Split(dir, "/")
	if i := slices.IndexFunc(names, isDataFolder); i >= 0 {
		return path.Clean(path.Join(names[:i]...))
	}
	return dir
}

func isDataFolder(name string) bool {
	return filekind.IsFixtureFolder(name) || oneOf(name, "node_modules vendor third_party")
}

// oneOf reports whether name is among the space-separated words.
func oneOf(name, words string) bool {
	for word := range strings.FieldsSeq(words) {
		if word == name {
			return true
		}
	}
	return false
}

func appendNew(list []string, item string) []string {
	if item == "" || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
