package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"
)

var errReplaced = errors.New("was replaced from outside and so is no longer read-only; " +
	"the sandbox has ended: check that file, then start again")

// holdOpen keeps what is read-only open, so that nothing else can get its number.
func (g *gitGuard) holdOpen() {
	for _, path := range g.readOnly {
		if info, err := os.Lstat(path); err == nil && (info.Mode().IsRegular() || info.IsDir()) {
			file, err := os.Open(path)
			g.files = append(g.files, file)
			g.err = errors.Join(g.err, err)
		}
	}
}

// checkIntact notices a protected file being replaced from outside, as git config
// does. The kernel then drops the read-only mount, and nothing can put it back.
func (g *gitGuard) checkIntact() error {
	for _, file := range g.files {
		if !isInPlace(file, file.Name()) {
			return fmt.Errorf("%s %w", file.Name(), errReplaced)
		}
	}
	return nil
}

// changedHarmlessly reports whether what was replaced is gone, or runs nothing
// new. It does not matter then whether the sandbox wrote it before it ended.
func (g *gitGuard) changedHarmlessly() bool {
	return !slices.ContainsFunc(g.files, func(file *os.File) bool {
		if isInPlace(file, file.Name()) || !exists(file.Name()) {
			return false
		}
		before, known := g.configs[file.Name()]
		now, err := readGitConfig(file.Name())
		return !known || err != nil || !slices.Equal(consequential(before), consequential(now))
	})
}

// consequential leaves out what checking out, pushing and editors write all day.
func consequential(config *gitconfig.Config) (settings []string) {
	for _, section := range config.Sections {
		if section.IsName("branch") || section.IsName("user") {
			continue
		}
		for _, part := range append(gitconfig.Subsections{{Options: section.Options}}, section.Subsections...) {
			for _, option := range part.Options {
				setting := []string{section.Name, part.Name, option.Key, option.Value}
				settings = append(settings, fmt.Sprintf("%q", setting))
			}
		}
	}
	return settings
}
