package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/issueresolver/issue-resolver/resolver/config"
)

// project is what the current folder belongs to, for the commands that work without GitHub.
type project struct {
	// dir is the current folder. The root is its repository's, or else the same.
	dir, root string
	// files are the root's, and cannot be led out of it by a symbolic link.
	files    fs.FS
	operator config.Layer
	settings config.Config
}

func openProject(command *cobra.Command) (p project, err error) {
	p.operator, err = operatorSettings(command)
	if err != nil {
		return p, err
	}
	p.dir, err = syscall.Getwd()
	if err != nil { // os.Getwd would keep a symbolic link, and so have other parents
		return p, err
	}
	p.root, _ = repositoryRoot(p.dir)
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return p, err
	}
	file, err := config.Load(root.ReadFile)
	p.files, p.settings = root.FS(), config.Merge(file, p.operator)
	return p, wrong(err)
}

// relative returns the way from the current folder to a full path.
func (p project) relative(path string) string {
	name, _ := filepath.Rel(p.dir, path) // both are absolute
	return name
}

// repositoryRoot returns the top of the repository that holds dir, or else dir.
// A repository of dotfiles in the home folder does not count, and neither does
// a stranger's, who could plant hooks in a shared folder such as /tmp.
func repositoryRoot(dir string) (root string, found bool) {
	home, _ := os.Stat(os.Getenv("HOME")) // no folder is the same as none
	here, _ := os.Stat(dir)
	for root = dir; here != nil && root != "/"; root = filepath.Dir(root) {
		if folder, err := os.Stat(root); err != nil || os.SameFile(folder, home) {
			break
		}
		if git, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			if root != dir && owner(git) != os.Getuid() && owner(git) != owner(here) {
				break
			}
			return root, true
		}
	}
	return dir, false
}

func owner(file fs.FileInfo) int { return int(file.Sys().(*syscall.Stat_t).Uid) }
