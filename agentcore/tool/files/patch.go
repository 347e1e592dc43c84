package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

type patchArguments struct {
	Input    string `json:"input" jsonschema:"the whole patch"`
	sections []section
}

func (a *patchArguments) Validate() (err error) {
	a.sections, err = parsePatch(a.Input)
	return err
}

func (a patchArguments) paths() []string {
	var paths []string
	for _, s := range a.sections {
		paths = append(paths, s.path)
		if s.moveTo != "" {
			paths = append(paths, s.moveTo)
		}
	}
	return paths
}

// ApplyPatch returns the tool that changes several files at once, in the patch
// format that OpenAI's models are trained on.
func ApplyPatch(env tool.Env) tool.Tool {
	w := env.Workspace
	return tool.New("apply_patch",
		"Change files, all or none:\n*** Begin Patch\n*** Add File: path\n+line\n*** Delete File: path\n"+
			"*** Update File: path\n*** Move to: path (optional)\n"+
			"@@ an earlier line (optional)\n context\n-old\n+new\n*** End Patch",
		func(ctx context.Context, a patchArguments) (tool.Observation, error) {
			p := plan{w: w, contents: map[string][]byte{}}
			for _, s := range a.sections {
				if err := p.add(ctx, s); err != nil {
					return tool.Failure(ctx, fmt.Errorf("nothing was changed: %s: %w", s.path, err))
				}
			}
			if err := p.commit(ctx); err != nil {
				return tool.Failure(ctx, err)
			}
			return changed("Changed "+strings.Join(a.paths(), ", ")+".", a.paths()...)
		},
		tool.WithFreeText("input", patchGrammar),
		tool.WithAction(func(a patchArguments) security.Action { return writes(w, a.paths()...) }))
}

// plan works out a whole patch in memory before any file is touched.
type plan struct {
	w        workspace.Workspace
	contents map[string][]byte // by absolute path; nil for a file that will be gone
	steps    []step
}

func (p *plan) add(ctx context.Context, s section) error {
	path := workspace.Abs(p.w.Root(), s.path)
	if s.header == addFile {
		var content strings.Builder
		for _, h := range s.hunks {
			content.WriteString(strings.Join(h.side('-'), "\n") + "\n")
		}
		if err := p.checkFree(ctx, path); err != nil {
			return err
		}
		p.write(path, nil, append([]byte{}, content.String()...))
		return nil
	}
	before, err := p.read(ctx, path)
	if s.header == deleteFile && (err == nil || errors.Is(err, workspace.ErrTooLarge)) {
		p.remove(path)
		return nil
	}
	if err != nil {
		return err
	}
	return p.update(ctx, path, before, s)
}

func (p *plan) update(ctx context.Context, path string, before []byte, s section) error {
	if len(s.hunks) > 0 && isBinary(string(before)) {
		return errBinary
	}
	d := parseDocument(string(before))
	if err := d.applyHunks(s.hunks); err != nil {
		return err
	}
	p.write(path, before, d.bytes())
	target := workspace.Abs(p.w.Root(), s.moveTo)
	if s.moveTo == "" || target == path {
		return nil
	}
	if err := p.checkFree(ctx, target); err != nil {
		return err
	}
	p.move(path, target)
	return nil
}

func (p *plan) read(ctx context.Context, path string) ([]byte, error) {
	content, planned := p.contents[path]
	if !planned {
		return workspace.ReadFile(ctx, p.w, path, maxEditable)
	}
	if content == nil {
		return nil, fs.ErrNotExist
	}
	return content, nil
}

func (p *plan) checkFree(ctx context.Context, path string) error {
	_, err := p.read(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = fmt.Errorf("%s exists; update it, or delete it earlier in the patch", path)
	}
	return err
}
