package rehearse

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/config"
)

// clone is the root of a person's repository. It is only read, by commands that start no hook or filter.
type clone string

func (c clone) git(ctx context.Context, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", args...)
	command.Env = append(os.Environ(), "GIT_DIR="+filepath.Join(string(c), ".git"), "GIT_NO_REPLACE_OBJECTS=1")
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(string(exit.Stderr)))
	}
	return strings.TrimSpace(string(output)), err
}

func mistake(format string, args ...any) error {
	return &config.SettingError{Err: fmt.Errorf(format, args...)}
}

// head returns the commit that is checked out, if the clone can be rehearsed in.
func (c clone) head(ctx context.Context) (string, error) {
	if _, err := c.git(ctx, "rev-parse", "--git-dir"); errors.Is(err, exec.ErrNotFound) {
		return "", mistake("git is not on PATH: install it")
	} else if err != nil {
		return "", mistake("%s is not in a git repository: run this in a clone", c)
	}
	// Git fails where there is no such setting.
	promisors, _ := c.git(ctx, "config", "--get-regexp", `^remote\..*\.promisor$`, "true")
	if promisors != "" {
		return "", mistake("this is a partial clone, which lacks the files of earlier commits: clone without --filter")
	}
	head, err := c.resolve(ctx, "HEAD")
	if err != nil {
		return "", mistake("this repository has no commit yet")
	}
	return head, nil
}

func (c clone) resolve(ctx context.Context, name string) (string, error) {
	id, err := c.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if err != nil || strings.HasPrefix(id, "^") {
		return "", mistake("%q does not name one commit of this clone", name)
	}
	return id, nil
}

// list returns what rev-list finds, newest first. A merge stands for all that it brought to its first parent.
func (c clone) list(ctx context.Context, args ...string) ([]Commit, error) {
	output, err := c.git(ctx, append(append([]string{"rev-list", "--parents"}, args...), "--")...)
	var commits []Commit
	for line := range strings.Lines(output) {
		id, parents, _ := strings.Cut(strings.TrimSpace(line), " ")
		first, _, _ := strings.Cut(parents, " ")
		commits = append(commits, Commit{ID: id, Parent: first})
	}
	return commits, err
}

func (c clone) isShallow(ctx context.Context) bool {
	answer, _ := c.git(ctx, "rev-parse", "--is-shallow-repository") // it only adds a hint
	return answer == "true"
}
