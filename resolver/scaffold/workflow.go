// Package scaffold works out the files that a repository needs to use the Action.
package scaffold

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/issueresolver/issue-resolver/examples/workflows"
)

// WorkflowFile is where the workflow goes.
const WorkflowFile = ".github/workflows/resolver.yml"

// DefaultAction is the version of the Action that the example uses.
const DefaultAction = "issueresolver/issue-resolver@main"

// Workflow is how a repository's workflow differs from the example.
type Workflow struct {
	// Action is what its steps use, as OWNER/REPO@REF.
	Action string
	// Repaired names the workflows whose failures are repaired, if there are any.
	Repaired []string
	// EnterpriseServer leaves out what GitHub Enterprise Server refuses.
	EnterpriseServer bool
}

// ValidAction reports whether text has the form OWNER/REPO@REF, and so is plain text in YAML.
func ValidAction(text string) bool {
	return regexp.MustCompile(`^\w[\w.-]*/[\w.-]+@\w[\w./+-]*$`).MatchString(text)
}

// String returns the workflow's file.
func (w Workflow) String() string {
	workflow := strings.ReplaceAll(workflows.Resolver, DefaultAction, w.Action)
	if w.EnterpriseServer {
		workflow = forEnterpriseServer(workflow)
	}
	if len(w.Repaired) == 0 {
		return workflow
	}
	var patterns []string
	for _, name := range w.Repaired {
		// GitHub reads each as a pattern, so "C++" needs escapes.
		escaped := regexp.MustCompile(`^!|[][*?+\\]`).ReplaceAllString(name, `\$0`)
		quoted, _ := json.Marshal(escaped) // a string always encodes
		patterns = append(patterns, string(quoted))
	}
	return strings.Replace(workflow, "workflows: [CI]", "workflows: ["+strings.Join(patterns, ", ")+"]", 1)
}

// Survey is what a repository's other workflows mean for ours.
type Survey struct {
	// CI names the workflows that run on pushes or pull requests.
	CI []string
	// Rivals lists the files that already run this bot or OpenHands, and would answer the same label.
	Rivals []string
	// Linted says that a workflow or a pre-commit hook runs actionlint.
	Linted bool
}

// Look reads a repository's workflows. It passes over those that GitHub could not read either.
func Look(files fs.FS) Survey {
	hooks, _ := fs.ReadFile(files, ".pre-commit-config.yaml") // most repositories have none
	survey := Survey{Linted: bytes.Contains(hooks, []byte("actionlint"))}
	rival := regexp.MustCompile(`(?m)^[^#\n]*uses:.*(/issue-resolver@|/openhands-resolver\.yml@)`)
	names, _ := fs.Glob(files, path.Dir(WorkflowFile)+"/*.y*ml") // the pattern is valid
	for _, name := range names {
		workflow := struct {
			Name string
			On   yaml.Node
		}{Name: name}
		data, err := fs.ReadFile(files, name)
		survey.Linted = survey.Linted || bytes.Contains(data, []byte("actionlint"))
		switch {
		case name == WorkflowFile || err != nil || yaml.Unmarshal(data, &workflow) != nil:
		case rival.Match(data):
			survey.Rivals = append(survey.Rivals, name)
		case testsBranches(&workflow.On) && !slices.Contains(survey.CI, workflow.Name):
			survey.CI = append(survey.CI, workflow.Name)
		}
	}
	return survey
}

// testsBranches reads "on" as one event, a list of them, or a mapping.
func testsBranches(on *yaml.Node) bool {
	return slices.ContainsFunc(append([]*yaml.Node{on}, on.Content...), func(event *yaml.Node) bool {
		return event.Value == "push" || event.Value == "pull_request"
	})
}
