package files

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const commitTimeout = time.Minute

// step is one change to the disk. tidy, if set, runs once all steps are done.
type step struct{ do, undo, tidy func(context.Context) error }

func (p *plan) write(path string, before, after []byte) {
	p.contents[path] = after
	undo := p.program("rm", "-f", path)
	if before != nil {
		undo = func(ctx context.Context) error { return p.w.WriteFile(ctx, path, before) }
	}
	p.steps = append(p.steps, step{undo: undo, do: func(ctx context.Context) error {
		// Through a link, an earlier step may have changed this file under another name.
		now, err := workspace.ReadFile(ctx, p.w, path, int64(len(before)))
		if before != nil && (err != nil || !bytes.Equal(now, before)) {
			return fmt.Errorf("%s changed while the patch was applied", path)
		}
		return p.w.WriteFile(ctx, path, after)
	}})
}

// move uses mv, so that the file keeps its mode.
func (p *plan) move(from, to string) {
	p.contents[to], p.contents[from] = p.contents[from], nil
	p.steps = append(p.steps, step{
		do:   p.program("sh", "-c", `mkdir -p "$1" && mv -f "$2" "$3"`, "sh", filepath.Dir(to), from, to),
		undo: p.program("mv", "-f", to, from),
	})
}

// remove sets the file aside first, so that it can come back as it was.
func (p *plan) remove(path string) {
	aside := filepath.Join(filepath.Dir(path), ".tmp-"+rand.Text())
	p.move(path, aside)
	p.steps[len(p.steps)-1].tidy = p.program("rm", "-f", aside)
}

func (p *plan) program(args ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		result, err := p.w.Run(ctx, workspace.Command{Args: args})
		if err == nil && result.ExitCode != 0 {
			err = errors.New(strings.TrimSpace(string(result.Output)))
		}
		return err
	}
}

// commit ignores a cancel, which would leave half a patch behind.
func (p *plan) commit(ctx context.Context) error {
	run := func(action func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
		defer cancel()
		return action(ctx)
	}
	for i, s := range p.steps {
		err := run(s.do)
		if err == nil {
			continue
		}
		var undoErr error
		for _, done := range slices.Backward(p.steps[:i]) {
			undoErr = errors.Join(undoErr, run(done.undo))
		}
		if undoErr != nil {
			return fmt.Errorf("the patch is partly applied: %w; undoing it failed: %w", err, undoErr)
		}
		return fmt.Errorf("nothing was changed: %w", err)
	}
	for _, s := range p.steps {
		if s.tidy != nil {
			if err := run(s.tidy); err != nil {
				return fmt.Errorf("the patch is applied, but a temporary file is left: %w", err)
			}
		}
	}
	return nil
}
