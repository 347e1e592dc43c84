package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// ownCommonDir is the content of a placeholder commondir file. Git takes hooks
// and configuration from the folder that such a file names, so a sandbox must
// not be able to make one, and only a file that exists can be made read-only.
const ownCommonDir = "./\n"

// gitGuard finds what a sandbox must not change in the user's own folder,
// because the user's git would later run it outside.
type gitGuard struct {
	host     host
	writable []string // the project, and its git folders elsewhere
	around   []string // the repository that the project is a subfolder of, shown read-only
	readOnly []string // paths within those

	configs      map[string]*gitconfig.Config
	cleaned      map[string]string // the text, without them, of those that hold credentials
	repositories map[string]bool   // the git folders seen
	indexes      []string          // of their work trees
	required     []placeholder     // what must exist to be made read-only
	placeholders placeholders
	files        []*os.File // of readOnly
	err          error
}

// guardGit prepares a project for a sandbox that works in place.
func guardGit(project string, h host) *gitGuard {
	g := findGitFiles(project, h)
	for _, required := range g.required {
		g.err = errors.Join(g.err, g.placeholders.hold(required))
	}
	g.holdOpen()
	return g
}

// findGitFiles only reads.
func findGitFiles(project string, h host) *gitGuard {
	g := &gitGuard{
		host: h, writable: []string{project},
		configs: map[string]*gitconfig.Config{}, cleaned: map[string]string{}, repositories: map[string]bool{},
	}
	workTree, shown := project, &g.writable
	if top := enclosingWorkTree(project); top != "" && h.checkProject(top) == nil {
		workTree, shown, g.around = top, &g.around, []string{top}
	}
	if gitDir := findGitDir(workTree); gitDir != "" {
		if !within(gitDir, workTree) && belongsTo(gitDir, workTree) {
			*shown = append(*shown, commonDir(gitDir))
		}
		g.guardLink(workTree)
		g.guardRepository(commonDir(gitDir), workTree)
	}
	// The user's own configuration can name a hooks folder in every work tree.
	configs, ignore := h.userGitFiles()
	for _, file := range configs {
		g.guardConfig(file, workTree)
	}
	g.protect(ignore, false)
	return g
}

func (g *gitGuard) visible(path string) bool {
	return withinAny(path, g.writable) || withinAny(path, g.around)
}

// guardLink protects a .git that is a file or a symbolic link.
func (g *gitGuard) guardLink(workTree string) {
	dotGit := filepath.Join(workTree, ".git")
	if info, err := os.Lstat(dotGit); err == nil && !info.IsDir() && withinAny(dotGit, g.writable) {
		g.readOnly = append(g.readOnly, dotGit)
	}
}

func (g *gitGuard) guardRepository(gitDir, workTree string) {
	if !g.visible(gitDir) || !exists(gitDir, "HEAD") || g.repositories[gitDir] {
		return
	}
	g.repositories[gitDir] = true
	if common := filepath.Join(gitDir, "commondir"); withinAny(gitDir, g.writable) {
		g.readOnly = append(g.readOnly, common)
		g.required = append(g.required, placeholder{path: common, content: ownCommonDir})
	}
	g.guardHooks(filepath.Join(gitDir, "hooks"))
	config := g.guardConfig(filepath.Join(gitDir, "config"), workTree)
	perWorkTree := config.Section("extensions").HasOption("worktreeConfig")
	linked, _ := os.ReadDir(filepath.Join(gitDir, "worktrees"))
	folders := []string{gitDir}
	for _, entry := range linked {
		folder := filepath.Join(gitDir, "worktrees", entry.Name())
		folders = append(folders, folder)
		g.protect(filepath.Join(folder, "commondir"), false)
		g.protect(filepath.Join(folder, "gitdir"), false)
		g.guardLink(resolve(filepath.Dir(workspace.Abs(folder, readSmall(filepath.Join(folder, "gitdir"))))))
	}
	for _, folder := range folders {
		g.indexes = append(g.indexes, filepath.Join(folder, "index"))
		if perWorkTree {
			g.guardConfig(filepath.Join(folder, "config.worktree"), workTree)
		}
		g.guardModules(filepath.Join(folder, "modules"))
	}
	// An old submodule keeps its git folder in its own work tree.
	modules, _ := readGitConfig(filepath.Join(workTree, ".gitmodules"))
	for _, module := range modules.Section("submodule").Subsections {
		path := resolve(workspace.Abs(workTree, module.Option("path")))
		g.guardLink(path)
		g.guardRepository(findGitDir(path), path)
	}
}

func (g *gitGuard) guardModules(modules string) {
	_ = filepath.WalkDir(modules, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || !exists(path, "HEAD") {
			return nil
		}
		g.guardLink(workTreeOf(path))
		g.guardRepository(path, workTreeOf(path))
		return fs.SkipDir
	})
}

func (g *gitGuard) guardHooks(folder string) {
	g.protect(folder, true)
	hooks, _ := os.ReadDir(folder)
	for _, hook := range hooks {
		if hook.Type() == fs.ModeSymlink {
			g.protect(filepath.Join(folder, hook.Name()), false)
		}
	}
}

// guardConfig protects a configuration file, those that it includes and the hooks that they name.
func (g *gitGuard) guardConfig(file, workTree string) *gitconfig.Config {
	config, err := readGitConfig(file)
	if g.configs[resolve(file)] != nil {
		return config
	}
	g.configs[resolve(file)] = config
	g.protect(file, false)
	if err != nil && withinAny(resolve(file), g.writable) {
		g.err = errors.Join(g.err, fmt.Errorf("reading %s, to protect the hooks that it names: %w", file, err))
	}
	if hooks := config.Section("core").Option("hooksPath"); hooks != "" {
		g.guardHooks(g.host.expand(workTree, hooks))
	}
	if ignore := config.Section("core").Option("excludesFile"); ignore != "" { // the bot reads it for later runs
		g.protect(g.host.expand(workTree, ignore), false)
	}
	included := config.Section("include").OptionAll("path")
	for _, condition := range config.Section("includeIf").Subsections {
		included = append(included, condition.OptionAll("path")...)
	}
	for _, path := range included {
		g.guardConfig(g.host.expand(filepath.Dir(file), path), workTree)
	}
	if text := readSmall(file); g.visible(resolve(file)) && cleanGitConfig(text) != text {
		g.readOnly, g.cleaned[resolve(file)] = append(g.readOnly, resolve(file)), cleanGitConfig(text)+"\n"
	}
	return config
}

// protect makes path read-only, with the links that lead to it. If it is missing
// it is made, empty, as otherwise the sandbox could make it.
func (g *gitGuard) protect(path string, folder bool) {
	for step := path; step != filepath.Dir(step); step = filepath.Dir(step) {
		if _, err := os.Readlink(step); err == nil {
			if link := filepath.Join(resolve(filepath.Dir(step)), filepath.Base(step)); withinAny(link, g.writable) {
				g.readOnly = append(g.readOnly, link)
			}
		}
	}
	path = resolve(path)
	if !withinAny(path, g.writable) || slices.Contains(g.writable, path) {
		return
	}
	g.readOnly = append(g.readOnly, path)
	g.required = append(g.required, placeholder{path: path, folder: folder})
}

func (g *gitGuard) release() error {
	closeAll(g.files)
	g.placeholders.release()
	return nil
}
