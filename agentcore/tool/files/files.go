// Package files holds the tools that read and change files: read, write, edit
// and apply_patch.
package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// maxEditable bounds a file that is changed in memory.
const maxEditable = 32 << 20

// Changed is the Observation.Data of a call that changed files.
type Changed struct {
	// Paths are as the model named them.
	Paths []string `json:"paths"`
}

func changed(text string, paths ...string) (tool.Observation, error) {
	return tool.Observation{Text: text}.WithData(Changed{Paths: paths})
}

// readFailure names a missing file as the model did: its whole path would send
// the model looking outside the project.
func readFailure(ctx context.Context, path string, err error) (tool.Observation, error) {
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s: no such file or folder", path)
	}
	return tool.Failure(ctx, err)
}

func writes(w workspace.Workspace, paths ...string) security.Action {
	return security.Action{Root: w.Root(), Dir: w.Root(), Writes: paths}
}

type writeArguments struct {
	Path    string `json:"path"`
	Content string `json:"content" jsonschema:"the whole file"`
}

// Write returns the tool that creates or replaces a file. A file that it
// replaces keeps its BOM and CRLF line ends, which read does not show.
func Write(env tool.Env) tool.Tool {
	w := env.Workspace
	return tool.New("write", "Create or replace a file.",
		func(ctx context.Context, a writeArguments) (tool.Observation, error) {
			old, err := workspace.ReadFile(ctx, w, a.Path, maxEditable)
			if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, workspace.ErrTooLarge) {
				return tool.Failure(ctx, err)
			}
			if dropsSecrets(string(old), a.Content, env.Secrets) {
				return tool.Errorf("Nothing was written: %s stands for a value in this file, which would be lost. "+
					"Use edit on the other lines.", secret.Placeholder), nil
			}
			content, note, err := inStyleOf(string(old), a.Content)
			if err == nil {
				err = w.WriteFile(ctx, a.Path, []byte(content))
			}
			if err != nil {
				return tool.Failure(ctx, err)
			}
			return changed(fmt.Sprintf("Wrote %s%s.", a.Path, note), a.Path)
		},
		tool.WithAction(func(a writeArguments) security.Action { return writes(w, a.Path) }))
}

// dropsSecrets reports whether content is a file written back as read showed it, masked.
func dropsSecrets(old, content string, secrets tool.Secrets) bool {
	gainsPlaceholders := strings.Count(content, secret.Placeholder) > strings.Count(old, secret.Placeholder)
	return gainsPlaceholders && secrets.Mask(old) != old
}
