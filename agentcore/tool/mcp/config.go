package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const (
	defaultTimeout = 120 // seconds
	// rootVariable is Claude Code's name for the project's root.
	rootVariable = "CLAUDE_PROJECT_DIR"
)

// Config is the options of the factory, in the shape of a .mcp.json file.
type Config struct {
	Servers map[string]Server `json:"mcpServers"`
}

// Server is a program to start (Command) or an endpoint to call (URL). In
// Command, Args, Env, Dir, URL and Headers, ${NAME} and ${NAME:-default} stand
// for the conversation's secret of that name. ${HOME} and ${CLAUDE_PROJECT_DIR}
// are the workspace's home folder and root.
type Server struct {
	// Type is "stdio" or "http", and follows from the other fields if empty.
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Dir     string            `json:"cwd,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`

	// Tools names the tools to offer. Empty, or "*", means all of them.
	Tools []string `json:"tools,omitempty"`
	// Timeout is the seconds allowed for starting, and for each call.
	Timeout  int  `json:"timeout,omitempty"`
	Disabled bool `json:"disabled,omitempty"`
}

func (s Server) validate() error {
	switch {
	case (s.Command == "") == (s.URL == ""):
		return errors.New("give either command or url")
	case s.Timeout < 0:
		return errors.New("timeout cannot be negative")
	}
	switch s.Type {
	case "", "stdio", "local", "http", "streamable-http", "streamableHttp":
		return nil
	}
	return fmt.Errorf("type %q is not supported; use stdio or http", s.Type)
}

// timeout is at most an hour: some clients count it in milliseconds.
func (s Server) timeout() time.Duration {
	return time.Duration(min(cmp.Or(s.Timeout, defaultTimeout), 3600)) * time.Second
}

// expander fills in variables, and remembers the secrets so that no error shows one.
type expander struct {
	env  tool.Env
	used []string // value, placeholder, value, placeholder
	err  error
}

func (e *expander) server(ctx context.Context, s Server) (Server, error) {
	s.Command = e.text(ctx, s.Command)
	s.Dir = e.text(ctx, s.Dir)
	s.URL = e.text(ctx, s.URL)
	for i, argument := range s.Args {
		s.Args[i] = e.text(ctx, argument)
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for name, value := range values {
			values[name] = e.text(ctx, value)
		}
	}
	return s, e.err
}

func (e *expander) text(ctx context.Context, text string) string {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "${")
		reference, after, closed := strings.Cut(rest, "}")
		if !closed {
			return out.String() + text
		}
		out.WriteString(before + e.value(ctx, reference))
		text = after
	}
}

func (e *expander) value(ctx context.Context, reference string) string {
	name, fallback, hasFallback := strings.Cut(reference, ":-")
	switch name {
	case rootVariable:
		return e.env.Workspace.Root()
	case "HOME":
		return e.home(ctx)
	}
	entries, err := e.env.Secrets.EnvFor(ctx, name)
	for _, entry := range entries {
		if value, ok := strings.CutPrefix(entry, name+"="); ok && value != "" {
			for _, form := range []string{value, url.QueryEscape(value), url.PathEscape(value)} {
				e.used = append(e.used, form, "${"+name+"}")
			}
			return value
		}
	}
	if err == nil && !hasFallback {
		err = fmt.Errorf("there is no secret named %s; add it, or write ${%[1]s:-default}", name)
	}
	e.err = errors.Join(e.err, err)
	return fallback
}

// home asks the workspace, since a sandbox has its own.
func (e *expander) home(ctx context.Context) string {
	command := workspace.Command{Args: []string{"sh", "-c", `printf %s "$HOME"`}, Timeout: defaultTimeout * time.Second}
	result, err := e.env.Workspace.Run(ctx, command)
	if err == nil && len(result.Output) == 0 {
		err = errors.New("the workspace has no HOME")
	}
	e.err = errors.Join(e.err, err)
	return string(result.Output)
}

func (e *expander) conceal(text string) string { return strings.NewReplacer(e.used...).Replace(text) }
