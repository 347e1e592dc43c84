package hook

import (
	"cmp"
	"context"
	"io"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/internal/text"
)

const (
	maxOutput = 1 << 20
	// lingering is how long a hook's children may keep its output open.
	lingering = 2 * time.Second
)

// execute runs a hook in the workspace. Its time counts from when it has started.
func (s Spec) execute(ctx context.Context, hook Hook, in input, env tool.Env) (outcome, error) {
	secrets, err := env.Secrets.EnvFor(ctx, hook.Command)
	if err != nil {
		return outcome{}, err
	}
	command, remove, err := s.stage(ctx, env.Workspace, hook.Command)
	if err != nil {
		return outcome{}, err
	}
	defer remove()
	process, err := env.Workspace.Start(ctx, workspace.Command{
		Args: []string{"bash", "-c", command},
		Env:  append(in.env(), secrets...),
	})
	if err != nil {
		return outcome{}, err
	}
	var streams sync.WaitGroup
	defer streams.Wait()
	defer process.Close()
	streams.Go(func() {
		_, _ = io.WriteString(process, in.encode()) // a hook need not read its input
		_ = process.CloseWrite()
	})
	printed := make(chan []byte, 1)
	streams.Go(func() { printed <- tail(process) })

	timeout := time.Duration(cmp.Or(hook.Timeout, defaultTimeout) * float64(time.Second))
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result, err := process.Wait(limited)
	if err != nil && limited.Err() != nil {
		return failure("it gave no answer within %v", timeout), nil
	} else if err != nil {
		return outcome{}, err
	}
	defer time.AfterFunc(lingering, func() { process.Close() }).Stop()
	return judge(hook.Event, result.ExitCode, text.Decode(<-printed), text.Decode(result.Output)), nil
}

// tail keeps the end of the output, where a decision stands.
func tail(output io.Reader) (kept []byte) {
	for buffer := make([]byte, 32<<10); ; {
		n, err := output.Read(buffer)
		kept = append(kept, buffer[:n]...)
		if len(kept) > 2*maxOutput {
			kept = append(kept[:0], kept[len(kept)-maxOutput:]...)
		}
		if err != nil {
			return kept
		}
	}
}
