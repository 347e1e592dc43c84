package proof

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// applyInlineTests gives each changed file the base's code and the
// change's inline tests, so that tests which live beside the code can fail before.
func (p *prover) applyInlineTests(ctx context.Context, sandbox workspace.Workspace) error {
	for _, name := range p.Paths {
		inline := recipe.InlineTests(name)
		if inline == nil {
			continue
		}
		base, err := fs.ReadFile(p.Base, name)
		modules := inline.FindAllString(recipe.ReadText(p.Changed, name), -1)
		if err != nil || modules == nil {
			continue
		}
		content := inline.ReplaceAll(base, nil)
		for _, module := range modules {
			content = fmt.Appendf(content, "\n%s\n", module)
		}
		if err := sandbox.WriteFile(ctx, name, content); err != nil {
			return fmt.Errorf("apply the tests in %s: %w", name, err)
		}
	}
	return nil
}
