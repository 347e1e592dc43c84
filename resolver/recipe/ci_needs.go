package recipe

import (
	"io/fs"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/issueresolver/issue-resolver/resolver/recipe/workflow"
)

// Needs is what a repository's tests need of the runner, since no sandbox can provide it.
type Needs struct {
	// Packages are installed with apt.
	Packages []string
	Services []workflow.Service
	// From names the jobs that have them.
	From string
}

// RunnerNeeds returns the system packages and services of the jobs that set up and run the tests.
func RunnerNeeds(fsys fs.FS) Needs {
	s := readSources(fsys, nil)
	var needs Needs
	var needy []ciJob
	for _, j := range slices.Concat(s.copilot, testJobs(s.tree, s.jobs, nil)) {
		packages := j.systemPackages()
		for _, name := range packages {
			needs.Packages = appendNew(needs.Packages, name)
		}
		for _, service := range j.Services {
			if !slices.ContainsFunc(needs.Services, func(other workflow.Service) bool { return other.Name == service.Name }) {
				needs.Services = append(needs.Services, service)
			}
		}
		if packages != nil || j.Services != nil {
			needy = append(needy, j)
		}
	}
	needs.From = jobNames(needy)
	return needs
}

func (j ciJob) systemPackages() []string {
	var packages []string
	for _, step := range j.Steps {
		file, err := parseShell(step.Run)
		if err != nil {
			continue
		}
		for node := range syntax.Preorder(file) {
			if call, isCall := node.(*syntax.CallExpr); isCall {
				packages = append(packages, aptPackages(callWords(call))...)
			}
		}
		if strings.Contains(step.Uses, "cache-apt-pkgs") {
			packages = append(packages, strings.Fields(step.With["packages"])...)
		}
	}
	return slices.DeleteFunc(packages, func(name string) bool {
		return strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789+-.:") != "" || strings.HasPrefix(name, "-")
	})
}

func aptPackages(words []string) []string {
	verb := slices.Index(words, "install")
	if verb < 0 || !containsAny(words[:verb], "apt apt-get") {
		return nil
	}
	return operands(words[verb+1:])
}
