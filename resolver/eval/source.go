package eval

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/config"
)

// Source says where the repositories are.
type Source struct {
	// Clones is an absolute folder of clones. If it is set, no server is asked.
	Clones string
	// Server is GitHub's web address. Token may be empty.
	Server, Token string
}

func (s Source) problem(instance Instance) (resolver.Problem, error) {
	problem := resolver.Problem{Repository: instance.Repo, Commit: instance.Commit, Statement: instance.Statement}
	if s.Clones == "" {
		problem.URL, problem.Token = s.Server+"/"+instance.Repo+".git", s.Token
		return problem, nil
	}
	names := []string{instance.Repo, strings.ReplaceAll(instance.Repo, "/", "__"), path.Base(instance.Repo)}
	for _, name := range names {
		for _, suffix := range []string{"", ".git"} {
			problem.URL = filepath.Join(s.Clones, name+suffix)
			if _, err := os.Stat(problem.URL); err == nil {
				return problem, nil
			}
		}
	}
	return problem, fmt.Errorf("%s has no clone of %s: name it %s", s.Clones, instance.Repo, strings.Join(names, " or "))
}

// imageFor prefers the operator's image, in which {instance_id} is replaced, to
// the instance's own. That is unused if the operator chose a sandbox without images.
func imageFor(instance Instance, operator config.Config) string {
	if operator.Image != "" {
		return strings.ReplaceAll(operator.Image, "{instance_id}", strings.ToLower(instance.ID))
	} else if operator.Sandbox == "auto" || operator.Sandbox == "docker" {
		return instance.Image
	}
	return ""
}
