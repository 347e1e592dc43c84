package files

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// maxListed bounds the places listed for an ambiguous match.
const maxListed = 20

type editArguments struct {
	Path  string `json:"path"`
	Edits []struct {
		Old string `json:"old"`
		New string `json:"new"`
	} `json:"edits"`
}

func (a editArguments) Validate() error {
	if len(a.Edits) == 0 {
		return errors.New("edits is empty")
	}
	return nil
}

// Edit returns the tool that replaces text in a file.
func Edit(env tool.Env) tool.Tool {
	w := env.Workspace
	return tool.New("edit", "Replace text in a file. Each old must match exactly once. Edits apply in order, all or none.",
		func(ctx context.Context, a editArguments) (tool.Observation, error) { return edit(ctx, w, a) },
		tool.WithAction(func(a editArguments) security.Action { return writes(w, a.Path) }))
}

func edit(ctx context.Context, w workspace.Workspace, a editArguments) (tool.Observation, error) {
	before, err := workspace.ReadFile(ctx, w, a.Path, maxEditable)
	if err != nil {
		return readFailure(ctx, a.Path, err)
	}
	if isBinary(string(before)) {
		return tool.Errorf("Nothing was changed: %v.", errBinary), nil
	}
	d := parseDocument(string(before))
	var places []string
	for i, e := range a.Edits {
		line, err := d.substitute(visible(e.Old), visible(e.New))
		if err != nil {
			return tool.Errorf("Nothing was changed. edits[%d]: %v", i, err), nil
		}
		places = append(places, strconv.Itoa(line))
	}
	after := d.bytes()
	if string(after) == string(before) {
		return tool.Errorf("Nothing was changed: new is the same as old. To change line ends, use bash."), nil
	}
	if err := w.WriteFile(ctx, a.Path, after); err != nil {
		return tool.Failure(ctx, err)
	}
	return changed(fmt.Sprintf("Edited %s at line %s.", a.Path, strings.Join(places, ", ")), a.Path)
}

// substitute replaces the one occurrence of old, and returns its line number.
func (d *document) substitute(old, replacement string) (int, error) {
	text := d.visible()
	if d.mark != "" { // as copied from the output of cat
		old, replacement = strings.TrimPrefix(old, bom), strings.TrimPrefix(replacement, bom)
	}
	if old == "" && text != "" {
		return 0, errors.New("old is empty; quote the text next to the place")
	}
	start := strings.Index(text, old)
	if start < 0 {
		return 0, fmt.Errorf("old is not in the file.%s", nearest(text, old))
	}
	if lines := linesOf(text, old); len(lines) > 1 {
		return 0, fmt.Errorf("old matches at lines %s; add surrounding text to single one out", strings.Join(lines, ", "))
	}
	end := start + len(old)
	from, to := strings.LastIndexByte(text[:start], '\n')+1, len(text)
	if i := strings.IndexByte(text[end:], '\n'); i >= 0 {
		to = end + i + 1
	}
	first := strings.Count(text[:from], "\n")
	return first + 1, d.replace(first, first+len(splitLines(text[from:to])), text[from:start]+replacement+text[end:to])
}

// linesOf lists where old starts, overlapping matches included.
func linesOf(text, old string) []string {
	var lines []string
	for line := 1; text != ""; {
		i := strings.Index(text, old)
		if i < 0 {
			break
		}
		if len(lines) == maxListed {
			return append(lines, "…")
		}
		lines = append(lines, strconv.Itoa(line+strings.Count(text[:i], "\n")))
		line, text = line+strings.Count(text[:i+1], "\n"), text[i+1:]
	}
	return lines
}
