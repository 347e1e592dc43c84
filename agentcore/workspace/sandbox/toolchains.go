package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// toolchains are the host's programs as a sandbox gets them.
type toolchains struct {
	path    []string // PATH, without the entries that cannot be shown
	folders []string // to show read-only, besides the system folders
	env     []string // where tools that would look in HOME find their files
}

// toolHome is a folder of toolchains, and the variable that names it.
type toolHome struct {
	variable string
	usual    string // its place under the home folder
}

func toolHomes() []toolHome {
	return []toolHome{
		{"RUSTUP_HOME", ".rustup"}, {"PYENV_ROOT", ".pyenv"}, {"RBENV_ROOT", ".rbenv"}, {"NODENV_ROOT", ".nodenv"},
		{"GOENV_ROOT", ".goenv"}, {"NVM_DIR", ".nvm"}, {"VOLTA_HOME", ".volta"}, {"ASDF_DATA_DIR", ".asdf"},
		{"MISE_DATA_DIR", ".local/share/mise"}, {"PLAYWRIGHT_BROWSERS_PATH", ".cache/ms-playwright"},
		{"RUNNER_TOOL_CACHE", ""}, {"JAVA_HOME", ""}, {"GOROOT", ""}, {"MAVEN_HOME", ""}, {"GRADLE_HOME", ""},
		{"DOTNET_ROOT", ""}, {"ANDROID_HOME", ""},
		{"", ".local/share/uv/python"}, // for virtual environments that link there; uv installs more in HOME
	}
}

// findToolchains reads PATH and the toolchains' own variables.
func (h host) findToolchains(project string) toolchains {
	var found toolchains
	for _, tool := range toolHomes() {
		folder := h.getenv(tool.variable)
		if folder == "" && tool.usual != "" && h.home != "" {
			folder = filepath.Join(h.home, tool.usual)
		}
		if filepath.IsAbs(folder) && isFolder(folder) && h.mayShow(folder) {
			found.folders = append(found.folders, filepath.Clean(folder))
			if tool.variable != "" {
				found.env = append(found.env, tool.variable+"="+folder)
			}
		}
	}
	for _, entry := range filepath.SplitList(h.getenv("PATH")) {
		entry = filepath.Clean(entry)
		switch actual := resolve(entry); {
		case !filepath.IsAbs(entry) || slices.Contains(found.path, entry) || !isFolder(entry):
		case within(actual, project):
			found.path = append(found.path, actual)
		case withinAny(actual, found.folders) && withinAny(entry, found.folders), h.isSystem(entry):
			found.path = append(found.path, entry)
		case h.mayShow(entry):
			found.path = append(found.path, entry)
			needed := slices.Concat([]string{entry}, h.installation(actual), h.linkedPrograms(actual))
			found.folders = append(found.folders, needed...)
		}
	}
	found.folders = slices.DeleteFunc(found.folders, func(folder string) bool {
		return !h.mayShow(folder) || within(resolve(folder), project)
	})
	return found
}

// isSystem reports whether the system folders already show path.
func (h host) isSystem(path string) bool {
	actual := resolve(path)
	return withinAny(path, systemFolders()) && withinAny(actual, systemFolders()) &&
		!withinAny(actual, h.hidden) && (h.home == "/" || !within(actual, h.home))
}

// mayShow reports whether a folder is narrow enough to hold only a toolchain.
func (h host) mayShow(folder string) bool {
	actual := resolve(folder)
	cache := h.getenv("RUNNER_TOOL_CACHE")
	if cache != "" && within(actual, resolve(cache)) && !within(h.home, actual) {
		return true // a self-hosted runner keeps it among its own folders
	}
	if rest, ok := strings.CutPrefix(actual, h.home+"/"); ok && h.home != "" {
		first, _, _ := strings.Cut(rest, "/")
		private := []string{".ssh", ".gnupg", ".aws", ".kube"}
		broad := []string{
			".config", ".cache", ".local", ".local/share", ".local/state", ".cargo", ".docker", ".gradle", ".m2",
		}
		if slices.Contains(private, first) || slices.Contains(broad, rest) {
			return false
		}
	}
	holdsHidden := slices.ContainsFunc(h.hidden, func(hidden string) bool { return within(hidden, actual) })
	return !h.holdsHome(actual) && !holdsHidden && !withinAny(actual, h.hidden) &&
		(filepath.Dir(actual) != "/" || isInstallation(actual)) &&
		!withinAny(actual, []string{"/proc", "/sys", "/dev", "/var/tmp"})
}

// installation returns what the programs in a bin folder need from around it.
func (h host) installation(bin string) []string {
	if around, _, found := strings.Cut(bin+"/", "/node_modules/.bin/"); found {
		return []string{filepath.Join(around, "node_modules")} // its scripts start the packages there
	}
	if name := filepath.Base(bin); name != "bin" && name != "sbin" {
		return nil
	}
	parent := filepath.Dir(bin)
	if isInstallation(parent) && h.mayShow(parent) {
		return []string{parent}
	}
	var beside []string
	for _, name := range []string{"lib", "lib64", "libexec"} {
		if !h.holdsHome(parent) && exists(parent, name) {
			beside = append(beside, filepath.Join(parent, name))
		}
	}
	return beside
}

// isInstallation recognises the whole of a virtual environment, conda, Go, a
// JDK, Maven, Node or Python.
func isInstallation(folder string) bool {
	marks := []string{
		"pyvenv.cfg", "conda-meta", "pkg/tool", "lib/modules", "bin/m2.conf", "include/node", "bin/python3-config",
	}
	return slices.ContainsFunc(marks, func(mark string) bool { return exists(folder, mark) })
}

// linkedPrograms follows the links in a folder such as ~/.local/bin, where
// pipx and uv put theirs.
func (h host) linkedPrograms(bin string) []string {
	entries, _ := os.ReadDir(bin)
	var shown []string
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		program := resolve(filepath.Join(bin, entry.Name()))
		if filepath.Dir(program) == bin || withinAny(program, shown) || h.isSystem(program) {
			continue
		}
		if info, err := os.Stat(program); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			interpreter := resolve(filepath.Join(filepath.Dir(program), "python"))
			shown = slices.Concat(shown, []string{program}, h.installation(filepath.Dir(program)))
			if exists(interpreter) {
				shown = append(shown, h.installation(filepath.Dir(interpreter))...)
			}
		}
	}
	return shown
}
