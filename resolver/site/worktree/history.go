package worktree

import (
	"bufio"
	"context"
	"io"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// AddHistory gives the .git in a workspace the folder that [git.Repository.FetchHistory] returned.
func (w *Worktree) AddHistory(ctx context.Context, ws workspace.Workspace, history string) error {
	return w.runStep(ctx, ws, nil, func(output *bufio.Reader) error {
		_, err := output.WriteTo(io.Discard)
		return err
	}, "add_history", history)
}
