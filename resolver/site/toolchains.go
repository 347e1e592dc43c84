package site

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// toolchains provides the versions that recipes declare, and remembers those that it could not.
type toolchains struct {
	mu    sync.Mutex
	unmet []string
}

// provide runs ahead of a recipe's set-up, which goes on with the machine's versions where it must.
func (t *toolchains) provide(
	ctx context.Context, where workspace.Workspace, commands recipe.Recipe, timeout time.Duration,
) error {
	script := commands.Toolchains()
	if script == "" {
		return nil
	}
	result, err := where.Run(ctx, workspace.Command{Args: []string{"bash", "-c", script}, Timeout: timeout})
	if err != nil {
		return err
	}
	unmet := string(result.Output)
	if result.TimedOut || result.ExitCode != 0 {
		unmet += "Set-up could not finish installing the versions that the repository asks for, and used the machine's."
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for line := range strings.Lines(unmet) {
		if line = strings.TrimSpace(line); line != "" && !slices.Contains(t.unmet, line) {
			t.unmet = append(t.unmet, line)
		}
	}
	return nil
}

func (t *toolchains) list() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.unmet)
}
