package worktree

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/git"
)

// maxStatusRecords bounds the files that a workspace may list, tracked ones included.
const maxStatusRecords = 2_000_000

// maxListedFiles bounds the files outside git that are looked at one by one.
const maxListedFiles = 200_000

// status is how a workspace's files differ from a tree. A folder's path ends with a slash.
type status struct {
	modified, deleted, untracked, ignored []string
	// staged and unstaged are what the agent's own index adds to the tree, and lacks of it.
	staged, unstaged []string
}

func (w *Worktree) scan(ctx context.Context, ws workspace.Workspace, tree plumbing.Hash) (found status, err error) {
	err = w.runStep(ctx, ws, nil, func(output *bufio.Reader) (err error) {
		found, err = parseStatus(output)
		return err
	}, "scan", tree.String())
	return found, err
}

// parseStatus reads `git status --porcelain -z` of an index that has no commit,
// and the records that steps.sh adds.
func parseStatus(output *bufio.Reader) (found status, err error) {
	lists := map[byte]*[]string{
		'M': &found.modified, 'T': &found.modified, 'D': &found.deleted, '?': &found.untracked, '!': &found.ignored,
		'+': &found.staged, '-': &found.unstaged,
	}
	budget := 256 << 20
	for range maxStatusRecords {
		record, err := readRecord(output, 0)
		if errors.Is(err, io.EOF) {
			return found, nil
		}
		if err != nil {
			return found, err
		}
		if len(record) < 4 || !git.ValidPath(strings.TrimSuffix(record[3:], "/")) {
			return found, fmt.Errorf("unexpected record from git status: %.200q", record)
		}
		budget -= len(record)
		if budget < 0 {
			break
		}
		if list := lists[record[1]]; list != nil {
			*list = append(*list, record[3:])
		}
	}
	return found, fmt.Errorf("the workspace has more than %d files, or 256 MiB of names, that are not ignored",
		maxStatusRecords)
}

// The steps of steps.sh that list files.
const (
	allFiles        = "list"
	filesSinceSetup = "newer"
)

// list returns the files at or below some paths, whether or not git ignores them.
func (w *Worktree) list(ctx context.Context, ws workspace.Workspace, step string, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	var request []byte
	for _, name := range paths {
		request = append(request, strings.TrimSuffix(name, "/")+"\x00"...)
	}
	var names []string
	err := w.runStep(ctx, ws, request, func(output *bufio.Reader) error {
		for {
			record, err := readRecord(output, 0)
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			if name := strings.TrimPrefix(record, "./"); git.ValidPath(name) && len(names) < maxListedFiles {
				names = append(names, name)
			}
		}
	}, step, w.setup.stamp)
	return names, err
}
