package files

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// maxListed bounds the places listed for an ambiguous match.
const maxListed = 20

type editArguments struct {
	Path  string        `json:"path"`
	Edits []Replacement `json:"edits"`
}

// Replacement is one edit of a call to the edit tool.
type Replacement struct {
	Old string `json:"old" jsonschema:"the exact text, without read's line numbers"`
	New string `json:"new"`
	All bool   `json:"replace_all,omitempty" jsonschema:"replace every match"`
}

// Replacements returns what a call to the edit tool would replace, in whichever form the call is written.
func Replacements(arguments string) ([]Replacement, error) {
	decoded, err := tool.Decode[editArguments](arguments)
	return decoded.Edits, err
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
	return tool.New("edit",
		"Replace text in a file. Each old must match exactly once. Edits apply in order, all or none.",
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
		lines, err := d.substitute(visible(e.Old), visible(e.New), e.All)
		if err != nil {
			return tool.Errorf("Nothing was changed. edits[%d]: %v", i, err), nil
		}
		places = append(places, lines...)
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

// substitute replaces the one occurrence of old, or all of them, and lists their lines.
func (d *document) substitute(old, replacement string, all bool) ([]string, error) {
	text := d.visible()
	if d.mark != "" { // as copied from the output of cat
		old, replacement = strings.TrimPrefix(old, bom), strings.TrimPrefix(replacement, bom)
	}
	if old == "" {
		if text != "" {
			return nil, errors.New("old is empty; quote the text next to the place")
		}
		return []string{"1"}, d.replace(0, 0, replacement)
	}
	lines := linesOf(text, old)
	if len(lines) == 0 {
		return nil, fmt.Errorf("old is not in the file.%s", nearest(text, old))
	}
	if len(lines) > 1 && !all {
		return nil, fmt.Errorf("old matches at lines %s; add surrounding text to single one out, or set replace_all",
			strings.Join(lines, ", "))
	}
	// From the end, so that the line numbers of the earlier passages stay true.
	for _, p := range slices.Backward(passages(text, old)) {
		before := text[p.from:p.to]
		end := p.line + len(splitLines(before))
		if err := d.replace(p.line, end, strings.ReplaceAll(before, old, replacement)); err != nil {
			return nil, err
		}
	}
	return lines, nil
}

// passage is a run of whole lines: its offsets in a text, and the index of its first line.
type passage struct{ from, to, line int }

// passages returns the lines around each match of old. Matches that share a line share a passage.
func passages(text, old string) (all []passage) {
	var last passage
	for next := 0; ; {
		found := strings.Index(text[next:], old)
		if found < 0 {
			return all
		}
		start := next + found
		next = start + len(old)
		if start >= last.to {
			from := strings.LastIndexByte(text[:start], '\n') + 1
			last = passage{from: from, line: last.line + strings.Count(text[last.from:from], "\n")}
			all = append(all, last)
		}
		if next >= last.to {
			rest, _, _ := strings.Cut(text[next:], "\n")
			last.to = min(next+len(rest)+1, len(text))
			all[len(all)-1] = last
		}
	}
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
