package proof

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// testModule matches a Rust file's own tests, as rustfmt lays them out: from
// #[cfg(test)] and "mod" at the margin to the next brace there.
var testModule = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^#\[cfg\((?:all\()?test\b.*\]\s*(?:#\[.*\]\s*)*(?:pub(?:\(\w+\))? )?mod \w+(?:;|\s*\{(?:.*\}\s*$|(?s:.*?)^\}))`)
})

// graftInlineTests gives each changed Rust file the base's code and the
// change's test modules, so that tests which live beside the code can fail before.
func (p *prover) graftInlineTests(ctx context.Context, sandbox workspace.Workspace) error {
	for _, name := range p.Paths {
		if path.Ext(name) != ".rs" || isTestFile(name) {
			continue
		}
		base, err := fs.ReadFile(p.Base, name)
		modules := testModule().FindAllString(p.changed.text(name), -1)
		if err != nil || modules == nil {
			continue
		}
		grafted := testModule().ReplaceAll(base, nil)
		for _, module := range modules {
			grafted = fmt.Appendf(grafted, "\n%s\n", module)
		}
		if err := sandbox.WriteFile(ctx, name, grafted); err != nil {
			return fmt.Errorf("apply the tests in %s: %w", name, err)
		}
	}
	return nil
}
