package security

import (
	"cmp"
	"strings"
)

// Rules adapt the analyzers to a repository.
type Rules struct {
	// ProtectedPaths may not be changed; see PathMatcher. Nil means
	// DefaultProtectedPaths, and an empty list means none.
	ProtectedPaths []string `json:"protected_paths,omitzero"`
	// AllowCommands are the first words of commands that the built-in rules
	// leave alone, such as "docker compose". A * stands for any text in a word.
	AllowCommands []string `json:"allow_commands,omitempty"`
	// DenyCommands are like AllowCommands, but rated high. They win over them.
	DenyCommands []string `json:"deny_commands,omitempty"`
}

func (r Rules) protected() (PathMatcher, error) {
	if r.ProtectedPaths == nil {
		return NewPathMatcher(DefaultProtectedPaths())
	}
	return NewPathMatcher(r.ProtectedPaths)
}

// NewStrict returns the ensemble of the shell, path and claim analyzers. A
// call that names no command and no path is low, unless the model says otherwise.
func NewStrict(rules Rules) (Analyzer, error) {
	shell, shellErr := NewShellAnalyzer(rules)
	paths, pathErr := NewPathAnalyzer(rules)
	if err := cmp.Or(shellErr, pathErr); err != nil {
		return nil, err
	}
	floor := AnalyzerFunc(func(Action) Assessment { return Assessment{Risk: Low} })
	return Ensemble(shell, paths, ClaimAnalyzer(), floor), nil
}

// ClaimAnalyzer takes the model's word, and abstains if it gave none. Alone it
// is no defence: use it in an Ensemble, where it can only raise a rating.
func ClaimAnalyzer() Analyzer {
	return AnalyzerFunc(func(action Action) Assessment {
		switch risk := Risk(strings.ToLower(strings.TrimSpace(string(action.Claimed)))); risk {
		case Low, Medium:
			return Assessment{Risk: risk}
		case High, Unknown:
			return Assessment{risk, "self-rated", "You rated this call's risk as " + string(risk) +
				". Find a way that stays inside the checkout and can be undone."}
		}
		return Assessment{}
	})
}
