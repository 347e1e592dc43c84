// Package workflow reads GitHub Actions workflows into plain jobs: one for each leg of a matrix, with conditions
// decided, expressions filled in, and local actions and workflows in place of their calls. It runs nothing.
package workflow

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Folder holds a repository's workflows.
const Folder = ".github/workflows"

// These stand in a job's texts for what only a run can know.
const (
	// Unknown is a secret, text from the event, or the output of another step.
	Unknown = "__unknown_value__"
	// Workspace is the repository's root, and Temp a folder for scratch files.
	Workspace = "${GITHUB_WORKSPACE}"
	Temp      = "${RUNNER_TEMP}"
)

// Job is one leg of a job.
type Job struct {
	// File is the workflow that the event starts. ID has the form "caller/called" in a reusable workflow.
	File, ID string
	// Name is the job's title, which may be empty.
	Name string
	// Matrix holds the values of the leg.
	Matrix []string
	// Skip says why the job cannot run here, after the word "because".
	Skip string
	// Optional says that the job may fail.
	Optional  bool
	Container string
	Services  []Service
	Steps     []Step

	paths, ignoredPaths []string
}

// Step is a script, or the use of an action that is not the repository's own.
type Step struct {
	Name       string
	Run, Shell string
	// Dir is the working folder, as the workflow gives it.
	Dir string
	// Uses is the action's name in lower case, and Ref its version.
	Uses, Ref string
	With, Env map[string]string
	// Optional says that the step may fail.
	Optional bool
	// Skip says why the step cannot run here, after the word "because".
	Skip string
}

// Service is a container that runs beside a job.
type Service struct {
	Name    string            `yaml:"-"`
	Image   string            `yaml:"image"`
	Env     map[string]string `yaml:"env,omitempty"`
	Ports   []string          `yaml:"ports,omitempty"`
	Options string            `yaml:"options,omitempty"`
}

// Concerns reports whether a change to these paths starts the job. With no paths, every job counts.
func (j Job) Concerns(changed []string) bool {
	return len(changed) == 0 || slices.ContainsFunc(changed, func(name string) bool {
		return (len(j.paths) == 0 || selects(j.paths, name)) && !selects(j.ignoredPaths, name)
	})
}

// selects applies a filter, in which the last pattern that matches decides.
func selects(patterns []string, name string) bool {
	selected := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		// GitHub lets "**" cross folders in the midst of a name too, as in "**.go".
		deep := strings.NewReplacer("**/", "**/", "**", "**/*").Replace(pattern)
		if doublestar.MatchUnvalidated(deep, name) {
			selected = !negated
		}
	}
	return selected
}
