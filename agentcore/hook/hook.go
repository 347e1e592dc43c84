// Package hook runs a project's own commands at the points of a conversation.
// It reads OpenHands' hooks.json, but fails closed: a hook that could block
// does block when it crashes or times out.
package hook

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/intercept"
)

const defaultTimeout, maxTimeout = 60, 3600 // seconds

// Spec is the serialisable form of an agent's hooks. Load makes one.
type Spec struct {
	Hooks []Hook `json:"list,omitempty"`
	// Pinned holds the files of Folder, by their paths in it. If there are any,
	// hooks get these in place of the workspace's. Pin reads them.
	Pinned map[string][]byte `json:"pinned,omitempty"`
	// LeftOut names the hooks that Load could not use. A conversation notes them when it opens.
	LeftOut []string `json:"left_out,omitempty"`
}

// Hook is a shell command and when it runs.
type Hook struct {
	Event Event `json:"event"`
	// Matcher is a regular expression for the whole name of a tool. Empty, or *, is any.
	Matcher string `json:"matcher,omitempty"`
	Command string `json:"command"`
	// Timeout is in seconds, 60 if zero.
	Timeout float64 `json:"timeout,omitempty"`
	// Async hooks run in the background and decide nothing.
	Async bool `json:"async,omitempty"`
}

// Event is what hooks.json calls an intercept.Point.
type Event string

// The events.
const (
	SessionStart     Event = "SessionStart"
	UserPromptSubmit Event = "UserPromptSubmit"
	PreToolUse       Event = "PreToolUse"
	PostToolUse      Event = "PostToolUse"
	Stop             Event = "Stop"
	SessionEnd       Event = "SessionEnd"
)

func points() map[Event]intercept.Point {
	return map[Event]intercept.Point{
		SessionStart: intercept.Start, UserPromptSubmit: intercept.Message, PreToolUse: intercept.BeforeTool,
		PostToolUse: intercept.AfterTool, Stop: intercept.Stop, SessionEnd: intercept.End,
	}
}

// Validate reports the first hook that cannot run.
func (s Spec) Validate() error {
	for _, hook := range s.Hooks {
		if err := hook.validate(); err != nil {
			return fmt.Errorf("the %s hook %q: %w", hook.Event, hook.Command, err)
		}
	}
	for name := range s.Pinned {
		if !fs.ValidPath(name) {
			return fmt.Errorf("the pinned file %q is not inside %s", name, Folder)
		}
	}
	return nil
}

func (h Hook) validate() error {
	switch {
	case points()[h.Event] == "":
		return fmt.Errorf("the events are %v", slices.Sorted(maps.Keys(points())))
	case strings.TrimSpace(h.Command) == "":
		return errors.New("it has no command")
	case !(h.Timeout >= 0 && h.Timeout <= maxTimeout):
		return fmt.Errorf("its timeout is in seconds, and at most %d", maxTimeout)
	}
	_, err := h.matcher()
	return err
}

func (h Hook) matcher() (*regexp.Regexp, error) {
	pattern := strings.TrimSpace(h.Matcher)
	if len(pattern) > 2 && pattern[0] == '/' && strings.HasSuffix(pattern, "/") {
		pattern = pattern[1 : len(pattern)-1]
	}
	if pattern == "" || pattern == "*" {
		pattern = ".*"
	}
	return regexp.Compile("(?i)^(?:" + pattern + ")$")
}

// Clone returns a copy that shares nothing.
func (s Spec) Clone() Spec {
	s.Hooks = slices.Clone(s.Hooks)
	s.LeftOut = slices.Clone(s.LeftOut)
	s.Pinned = maps.Clone(s.Pinned)
	for name, content := range s.Pinned {
		s.Pinned[name] = slices.Clone(content)
	}
	return s
}
