package attempt

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/site"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
)

const maxLoggedPatch = 256 << 10

// files implements ReadFiles.
func (a *Attempt) files(ctx context.Context) (Files, error) {
	export, err := a.layer.Export(ctx)
	if err != nil {
		return Files{}, err
	}
	change, omitted, err := screenExport(ctx, a.options, export)
	return Files{change.Tree, omitted}, err
}

// screenExport returns a change less what may not be published, and names all that it lacks.
func screenExport(ctx context.Context, o Options, export site.Export) (git.Change, []screen.Omission, error) {
	protected, err := security.NewPathMatcher(o.Settings.Rules().ProtectedPaths)
	if err != nil {
		return git.Change{}, nil, err
	}
	rules := screen.Rules{Protected: protected.Match, Secret: o.Secrets.Contains}
	change, held, err := screen.Apply(ctx, o.Git, export.Change, rules)
	return change, slices.Concat(export.Omitted, held), err
}

// collect takes the agent's files out of the sandbox and saves them as a patch,
// also after a cancel. If the sandbox is gone, it takes their last copy and
// still returns the error.
func (a *Attempt) collect(ctx context.Context, earlier Result) (Result, error) {
	if a.options.Brief.ReadOnly {
		return earlier, nil
	}
	ctx, cancel := interrupt.Outlast(ctx, interrupt.Grace)
	defer cancel()
	export, lost := a.layer.Export(ctx)
	if lost != nil {
		last := a.layer.LastExport()
		if last == nil {
			return earlier, lost
		}
		export = *last
		lost = fmt.Errorf("the agent's files could not be read: %w", lost)
		record.Tell(a.options.Log, "The saved work is an earlier copy, and may lack the last steps.")
	}
	change, omitted, err := screenExport(ctx, a.options, export)
	if err != nil {
		return earlier, err
	}
	result := earlier.WithFiles(Files{change.Tree, omitted})
	if err := a.Save(ctx, a.options.Task.Parent, result.Files); err != nil {
		return result, err
	}
	return result, lost
}

// Save makes the change from parent to these files the run's change: in its patch and in its log.
func (a *Attempt) Save(ctx context.Context, parent string, files Files) error {
	change, err := savePatch(ctx, a.options, parent, files.Tree)
	if err != nil {
		return err
	}
	change.LeftOut, change.HeldBack = split(files.Omitted, screen.Reason.Guessed)
	return record.Append(a.options.Log, change)
}

func savePatch(ctx context.Context, o Options, parent, tree string) (record.Change, error) {
	change, err := o.Git.Compare(ctx, parent, tree)
	if err != nil {
		return record.Change{}, err
	}
	var patch io.Reader
	var start []byte
	if !change.Empty() {
		file, err := o.Git.PatchFile(ctx, change)
		if err != nil {
			return record.Change{}, err
		}
		defer file.Close()
		if start, err = io.ReadAll(io.LimitReader(file, maxLoggedPatch+1)); err != nil {
			return record.Change{}, err
		}
		patch = io.MultiReader(bytes.NewReader(start), file)
	}
	if err := o.SavePatch(patch); err != nil {
		record.Tellf(o.Log, "The patch could not be saved: %s", record.Plain(err.Error()))
	}
	return record.Change{Files: change.Files, Patch: text.Start(string(start), maxLoggedPatch)}, nil
}
