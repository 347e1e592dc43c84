package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"
)

// ownCommonDir is the content of a placeholder commondir file. Git takes hooks
// and configuration from the folder that such a file names, so a sandbox must
// not be able to make one, and only a file that exists can be made read-only.
const ownCommonDir = "./\n"

// gitGuard finds what a sandbox working in place must not change, because the
// user's git would later run it outside.
type gitGuard struct {
	home     string
	writable []string          // the project, and its git folders elsewhere
	readOnly []string          // paths within those
	cleaned  map[string]string // configuration files; their text without credentials, if they had any
	locks    []*os.File        // on the git folders with a placeholder
	files    []*os.File        // the read-only files, held open so that they stay themselves
	err      error
}

func guardGit(project, home string) *gitGuard {
	g := &gitGuard{home: home, writable: []string{project}, cleaned: map[string]string{}}
	gitDir := findGitDir(project)
	if gitDir != "" && !within(gitDir, project) && belongsTo(gitDir, project) {
		g.writable = append(g.writable, commonDir(gitDir))
	}
	if gitDir != "" {
		g.guardLink(project)
		g.guardRepository(commonDir(gitDir), project)
	}
	// The user's own configuration can name a hooks folder in every work tree.
	for _, file := range []string{".gitconfig", ".config/git/config"} {
		g.guardConfig(filepath.Join(home, file), project)
	}
	for _, path := range g.readOnly {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			file, err := os.Open(path)
			g.files, g.err = append(g.files, file), errors.Join(g.err, err)
		}
	}
	return g
}

// checkIntact notices a protected file being replaced from outside, as git config
// does. The kernel then drops the read-only mount, and nothing can put it back.
func (g *gitGuard) checkIntact() error {
	for _, file := range g.files {
		protected, _ := file.Stat()
		if now, _ := os.Lstat(file.Name()); !os.SameFile(protected, now) {
			return fmt.Errorf("%s was replaced from outside and so is no longer read-only; the sandbox has ended: check that file, then start again", file.Name())
		}
	}
	return nil
}

// guardLink protects a .git that is a file or a symbolic link.
func (g *gitGuard) guardLink(workTree string) {
	dotGit := filepath.Join(workTree, ".git")
	if info, err := os.Lstat(dotGit); err == nil && !info.IsDir() && withinAny(dotGit, g.writable) {
		g.readOnly = append(g.readOnly, dotGit)
	}
}

func (g *gitGuard) guardRepository(gitDir, workTree string) {
	if !withinAny(gitDir, g.writable) || !exists(gitDir, "HEAD") || slices.Contains(g.readOnly, filepath.Join(gitDir, "commondir")) {
		return
	}
	g.holdPlaceholder(gitDir)
	g.guardHooks(filepath.Join(gitDir, "hooks"))
	perWorkTree := g.guardConfig(filepath.Join(gitDir, "config"), workTree).Section("extensions").HasOption("worktreeConfig")
	linked, _ := os.ReadDir(filepath.Join(gitDir, "worktrees"))
	folders := []string{gitDir}
	for _, entry := range linked {
		folder := filepath.Join(gitDir, "worktrees", entry.Name())
		folders = append(folders, folder)
		g.protect(filepath.Join(folder, "commondir"), false)
		g.protect(filepath.Join(folder, "gitdir"), false)
		g.guardLink(resolve(filepath.Dir(from(folder, readSmall(filepath.Join(folder, "gitdir"))))))
	}
	for _, folder := range folders {
		if perWorkTree {
			g.guardConfig(filepath.Join(folder, "config.worktree"), workTree)
		}
		g.guardModules(filepath.Join(folder, "modules"))
	}
	// An old submodule keeps its git folder in its own work tree.
	modules, _ := readGitConfig(filepath.Join(workTree, ".gitmodules"))
	for _, module := range modules.Section("submodule").Subsections {
		path := resolve(from(workTree, module.Option("path")))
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
	if _, seen := g.cleaned[resolve(file)]; seen {
		return config
	}
	g.cleaned[resolve(file)] = ""
	g.protect(file, false)
	if err != nil && withinAny(resolve(file), g.writable) {
		g.err = errors.Join(g.err, fmt.Errorf("reading %s, to protect the hooks that it names: %w", file, err))
	}
	if hooks := config.Section("core").Option("hooksPath"); hooks != "" {
		g.guardHooks(g.expand(workTree, hooks))
	}
	included := config.Section("include").OptionAll("path")
	for _, condition := range config.Section("includeIf").Subsections {
		included = append(included, condition.OptionAll("path")...)
	}
	for _, path := range included {
		g.guardConfig(g.expand(filepath.Dir(file), path), workTree)
	}
	if text := readSmall(file); withinAny(resolve(file), g.writable) && cleanGitConfig(text) != text {
		g.cleaned[resolve(file)] = cleanGitConfig(text) + "\n"
	}
	return config
}

func (g *gitGuard) expand(folder, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(g.home, rest)
	}
	return from(folder, path)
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
	switch {
	case exists(path):
	case folder:
		g.err = errors.Join(g.err, makeFolders(path))
	default:
		g.err = errors.Join(g.err, makeFolders(filepath.Dir(path)), os.WriteFile(path, nil, 0o644))
	}
}

// holdPlaceholder keeps a commondir file in gitDir while any sandbox uses it.
func (g *gitGuard) holdPlaceholder(gitDir string) {
	placeholder := filepath.Join(gitDir, "commondir")
	g.readOnly = append(g.readOnly, placeholder)
	lock, err := lockFolder(gitDir, syscall.LOCK_SH)
	if err == nil {
		g.locks = append(g.locks, lock)
		if !exists(placeholder) {
			err = os.WriteFile(placeholder, []byte(ownCommonDir), 0o644)
		}
	}
	g.err = errors.Join(g.err, err)
}

// release removes the placeholders that no other sandbox needs.
func (g *gitGuard) release() error {
	closeAll(g.files)
	var err error
	for _, lock := range g.locks {
		placeholder := filepath.Join(lock.Name(), "commondir")
		if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil && readSmall(placeholder)+"\n" == ownCommonDir {
			err = errors.Join(err, os.Remove(placeholder))
		}
		lock.Close()
	}
	return err
}
