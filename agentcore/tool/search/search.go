// Package search holds the grep and glob tools. Both run `git grep --no-index`
// in the workspace, which is parallel, knows .gitignore exactly, and needs no
// repository.
package search

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const (
	timeout            = time.Minute
	maxLines, maxBytes = 250, 16_000
	maxWidth           = 400
	maxPattern         = 10_000

	// absent is in no file, so that listing the files without it lists them all.
	absent = "\x01\x02absent\x03\x04"
)

type grepArguments struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty" jsonschema:"a file or folder (default the project root)"`
	Glob    string `json:"glob,omitempty" jsonschema:"only files that match, such as *.go"`
	Context uint   `json:"context,omitempty" jsonschema:"lines to show around each match"`
}

// Grep returns the tool that searches the contents of files.
func Grep(env tool.Env) tool.Tool {
	w := env.Workspace
	return tool.New("grep",
		"Search files for a Perl regular expression; (?i) ignores case. Skips ignored and binary files.",
		func(ctx context.Context, a grepArguments) (tool.Observation, error) {
			around := fmt.Sprintf("-C%d", min(a.Context, maxLines))
			return search(ctx, env, a.Path, a.Glob, "-n", "-H", "-I", around, "-P", "-e", a.Pattern)
		},
		tool.ReadOnly(), tool.WithAction(func(a grepArguments) security.Action { return reads(w, a.Path) }))
}

type globArguments struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty" jsonschema:"a folder (default the project root)"`
}

// Glob returns the tool that finds files by name.
func Glob(env tool.Env) tool.Tool {
	w := env.Workspace
	return tool.New("glob",
		"List the files that match a pattern such as *.go or src/**/*.{js,ts}. Skips ignored files.",
		func(ctx context.Context, a globArguments) (tool.Observation, error) {
			return search(ctx, env, a.Path, a.Pattern, "-L", "-F", "-e", absent)
		},
		tool.ReadOnly(), tool.WithAction(func(a globArguments) security.Action { return reads(w, a.Path) }))
}

func reads(w workspace.Workspace, place string) security.Action {
	return security.Action{Root: w.Root(), Dir: w.Root(), Reads: []string{path.Clean(place)}}
}

func search(ctx context.Context, env tool.Env, place, glob string, query ...string) (tool.Observation, error) {
	w := env.Workspace
	if len(glob) > maxPattern || len(query[len(query)-1]) > maxPattern {
		return tool.Errorf("A pattern can have at most %d bytes.", maxPattern), nil
	}
	folder, scope, err := scopeOf(ctx, w, path.Clean(place), glob)
	if err != nil {
		return tool.Failure(ctx, err)
	}
	result, err := gitGrep(ctx, w, folder, slices.Concat(query, scope))
	lacksPerlSyntax := result.ExitCode > 1 && bytes.Contains(result.Output, []byte("USE_LIBPCRE"))
	if i := slices.Index(query, "-P"); i >= 0 && lacksPerlSyntax {
		query[i] = "-E"
		result, err = gitGrep(ctx, w, folder, slices.Concat(query, scope))
	}
	switch {
	case err != nil:
		return tool.Failure(ctx, err)
	case result.TimedOut:
		return tool.Errorf("The search took over %v; give a narrower path or glob.", timeout), nil
	case result.ExitCode > 1:
		return tool.Errorf("%s", output.Of(ctx, w, result, output.Options{})), nil
	case len(result.Output) == 0:
		return tool.Observation{Text: "No matches (ignored files are skipped)."}, nil
	}
	return tool.Observation{Text: present(result, folder, env.Secrets)}, nil
}

// scopeOf returns the folder to search in, and the arguments that pick its files.
func scopeOf(ctx context.Context, w workspace.Workspace, place, glob string) (string, []string, error) {
	info, err := w.Stat(ctx, place)
	switch {
	case err != nil:
		return "", nil, err
	case info.Mode.IsRegular(): // a file that is asked for by name is searched even if ignored
		return path.Dir(place), []string{"--", ":(literal)" + path.Base(place)}, nil
	case !info.Mode.IsDir():
		return "", nil, errors.New(place + " is neither a file nor a folder")
	}
	if inside, ok := strings.CutPrefix(glob, strings.TrimSuffix(workspace.Abs(w.Root(), place), "/")+"/"); ok {
		glob = "./" + inside
	}
	if path.IsAbs(glob) || strings.HasPrefix(path.Clean(glob), "../") {
		return "", nil, errors.New("the glob leads outside the folder that is searched; give its folder as path")
	}
	specs, err := pathspecs(glob)
	return place, append([]string{"--exclude-standard", "--"}, specs...), err
}

func gitGrep(ctx context.Context, w workspace.Workspace, folder string, arguments []string) (workspace.Result, error) {
	git := []string{
		"git", "-c", "core.quotePath=false", "grep", "--no-index", "--no-color", "--no-column", "--no-full-name",
	}
	return w.Run(ctx, workspace.Command{Args: append(git, arguments...), Dir: folder, Timeout: timeout})
}

// present shows the first lines, with paths that the other tools take.
func present(result workspace.Result, folder string, secrets tool.Secrets) string {
	text := string(result.Output)
	if result.Omitted > 0 {
		text = text[:result.Cut]
	}
	prefix := strings.TrimPrefix(strings.TrimSuffix(folder, "/")+"/", "./")
	var lines []string
	size, partial := 0, result.Omitted > 0
	for line := range strings.Lines(text) {
		whole := strings.HasSuffix(line, "\n") || result.Omitted == 0
		if len(lines) == maxLines || size > maxBytes || !whole && len(lines) > 0 {
			partial = true
			break
		}
		if !whole { // it may end in half a secret
			line = output.Start(secrets.Mask(line), maxWidth)
		}
		line = strings.TrimRight(line, "\r\n")
		if line != "--" {
			line = output.Clip(secrets.Mask(output.Valid(prefix+line)), maxWidth)
		}
		lines, size = append(lines, line), size+len(line)
	}
	if partial {
		lines = append(lines, "[there is more; narrow the search, or see "+result.OutputPath+"]")
	}
	return strings.Join(lines, "\n")
}
