package search

import (
	"fmt"
	"strings"
)

const maxAlternatives = 256

// pathspecs translates a glob for git, which knows no braces. A glob without a
// slash matches at any depth.
func pathspecs(glob string) ([]string, error) {
	var specs []string
	for pending := []string{glob}; len(pending) > 0; {
		next := pending[0]
		pending = pending[1:]
		if alternatives := expandOnce(next); alternatives != nil {
			pending = append(pending, alternatives...)
		} else if strings.Contains(next, "/") {
			specs = append(specs, ":(glob)"+next)
		} else if next != "" {
			specs = append(specs, ":(glob)**/"+next)
		}
		if len(specs)+len(pending) > maxAlternatives {
			return nil, fmt.Errorf("the glob stands for more than %d patterns", maxAlternatives)
		}
	}
	return specs, nil
}

// expandOnce expands the innermost of the first braces, if there are any.
func expandOnce(glob string) []string {
	before, after, closed := strings.Cut(glob, "}")
	open := strings.LastIndexByte(before, '{')
	if !closed || open < 0 {
		return nil
	}
	var alternatives []string
	for choice := range strings.SplitSeq(before[open+1:], ",") {
		alternatives = append(alternatives, before[:open]+choice+after)
	}
	return alternatives
}
