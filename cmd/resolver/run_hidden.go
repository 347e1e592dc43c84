package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
)

// secretFiles lists the files to hide from an agent in dir.
func secretFiles(dir string, reveal []string) ([]string, error) {
	files := sandbox.SecretFiles(dir)
	for _, name := range reveal {
		shown, err := filepath.EvalSymlinks(workspace.Abs(dir, name))
		if err != nil {
			return nil, fmt.Errorf("--reveal: %w", err)
		}
		files = slices.DeleteFunc(files, func(file string) bool { return strings.HasPrefix(file+"/", shown+"/") })
	}
	return files, nil
}

func (l *localRun) hiddenNames() string {
	var names []string
	for _, file := range l.hidden {
		names = append(names, l.relative(file))
	}
	return some(names)
}
