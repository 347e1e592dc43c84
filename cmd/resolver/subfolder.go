package main

import (
	"context"
	"encoding/json"
	"io"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/skill"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/builtin"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// inSubfolder takes a workspace on a subfolder of the repository at root. The
// conversation is to have the one that it returns, since a repository writes its
// protected paths, skills, hooks and MCP servers from the root. The options keep
// the model's own tools in the subfolder.
func inSubfolder(box workspace.Workspace, root string, skills skill.Spec) (workspace.Workspace, []agentcore.Option) {
	options := []agentcore.Option{agentcore.WithInterceptor(instructionsOnTheWay(box.Root(), skills))}
	for name, factory := range builtin.Factories() {
		if name != "mcp" {
			options = append(options, agentcore.WithFactory(name, workingIn(box, factory)))
		}
	}
	return rooted{box, root}, options
}

// instructionsOnTheWay gives the model, with its task, what it would get on entering dir.
func instructionsOnTheWay(dir string, skills skill.Spec) intercept.Func {
	return func(ctx context.Context, moment intercept.Moment) (intercept.Verdict, error) {
		if moment.Point != intercept.Message {
			return intercept.Verdict{}, nil
		}
		moment.Point, moment.Action.Reads = intercept.AfterTool, []string{dir}
		return skills.Intercept(ctx, moment)
	}
}

// workingIn makes tools work in box, and give the paths of their calls in full,
// for those who judge them from elsewhere.
func workingIn(box workspace.Workspace, factory tool.Factory) tool.Factory {
	placed := factory.Adjusted(func(invocation tool.Invocation) tool.Invocation {
		action, dir := &invocation.Action, box.Root()
		action.Dir = workspace.Abs(dir, action.Dir)
		action.Reads, action.Writes = inFull(dir, action.Reads), inFull(dir, action.Writes)
		return invocation
	})
	return func(ctx context.Context, env tool.Env, options json.RawMessage) ([]tool.Tool, error) {
		env.Workspace = box
		return placed(ctx, env, options)
	}
}

func inFull(dir string, paths []string) (full []string) {
	for _, path := range paths {
		full = append(full, workspace.Abs(dir, path))
	}
	return full
}

// rooted is a workspace whose relative paths start at another folder.
type rooted struct {
	workspace.Workspace
	root string
}

func (w rooted) Root() string { return w.root }

func (w rooted) Run(ctx context.Context, command workspace.Command) (workspace.Result, error) {
	command.Dir = workspace.Abs(w.root, command.Dir)
	return w.Workspace.Run(ctx, command)
}

func (w rooted) Start(ctx context.Context, command workspace.Command) (workspace.Process, error) {
	command.Dir = workspace.Abs(w.root, command.Dir)
	return w.Workspace.Start(ctx, command)
}

func (w rooted) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	return w.Workspace.Open(ctx, workspace.Abs(w.root, path))
}

func (w rooted) WriteFile(ctx context.Context, path string, data []byte) error {
	return w.Workspace.WriteFile(ctx, workspace.Abs(w.root, path), data)
}

func (w rooted) Stat(ctx context.Context, path string) (workspace.FileInfo, error) {
	return w.Workspace.Stat(ctx, workspace.Abs(w.root, path))
}

func (w rooted) ReadDir(ctx context.Context, path string) ([]workspace.FileInfo, error) {
	return w.Workspace.ReadDir(ctx, workspace.Abs(w.root, path))
}
