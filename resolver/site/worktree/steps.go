package worktree

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/git"
)

// stepTimeout bounds one step of steps.sh.
const stepTimeout = 30 * time.Minute

//go:embed steps.sh
var stepsScript string

// runStep runs one step of steps.sh in a workspace and gives its output to
// read, which must go on to the end unless it fails.
func (w *Worktree) runStep(
	ctx context.Context, ws workspace.Workspace, input []byte, read func(*bufio.Reader) error, step ...string,
) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	script := []string{"bash", "--noprofile", "--norc", "-c", stepsScript, "resolver", w.repo.Dir(), w.frozen}
	command := workspace.Command{Args: append(script, step...), Env: []string{"BASH_ENV="}, Timeout: stepTimeout}
	process, err := ws.Start(ctx, command)
	if err != nil {
		return fmt.Errorf("start git in the workspace: %w", err)
	}
	var writing sync.WaitGroup
	defer writing.Wait()
	defer process.Close()
	defer context.AfterFunc(ctx, func() { _ = process.Close() })()
	writing.Go(func() {
		_, _ = process.Write(input) // a script that stops reading says why by its status
		_ = process.CloseWrite()
	})

	readErr := read(bufio.NewReaderSize(process, 64<<10))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if readErr != nil && !errors.Is(readErr, io.EOF) && !errors.Is(readErr, io.ErrUnexpectedEOF) {
		return readErr
	}
	result, err := process.Wait(ctx)
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("git failed in the workspace with status %d: %s",
			result.ExitCode, bytes.TrimSpace(result.Output))
	}
	if err != nil {
		return err
	}
	return readErr
}

// readRecord reads up to a delimiter. The reader's buffer bounds the length.
func readRecord(output *bufio.Reader, end byte) (string, error) {
	record, err := output.ReadSlice(end)
	if errors.Is(err, io.EOF) && len(record) > 0 {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return "", err
	}
	return string(record[:len(record)-1]), nil
}

// Apply makes the files in a workspace those of a tree (or commit), plus what
// set-up left. The workspace must be a fresh layer over the work tree. The
// agent's own git sees the difference as uncommitted work.
func (w *Worktree) Apply(ctx context.Context, ws workspace.Workspace, tree string) error {
	objects := w.repo.Objects()
	_, written, err := w.repo.EditsOf(git.Change{Base: w.commit, Tree: tree})
	if err != nil || len(written) == 0 {
		return err
	}
	if _, err := w.repo.DownloadLFS(ctx, written); err != nil {
		return err
	}
	removed := git.Edits{}
	for name := range written {
		removed[name], err = objects.Leaf(w.tree, name)
		if err != nil {
			return err
		}
	}
	// Trees of only these paths leave every other file as set-up left it.
	step := []string{"apply"}
	for _, files := range []git.Edits{removed, written} {
		part, err := objects.Edit(plumbing.ZeroHash, files)
		if err != nil {
			return err
		}
		step = append(step, part.String())
	}
	return w.runStep(ctx, ws, nil, discard, step...)
}
