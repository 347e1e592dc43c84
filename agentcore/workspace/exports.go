package workspace

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// parseExports turns the output of bash's `export -p` into NAME=value. That is
// the only way to get the variables without starting a second process. Arrays
// and names without a value are left out, as they are from an environment.
func parseExports(text string) ([]string, error) {
	// The bash of macOS puts a backslash before a line end, which a parser would take for a continued line.
	text = strings.NewReplacer(`\\`, `\\`, "\\\n", "\n").Replace(text)
	script, err := syntax.NewParser().Parse(strings.NewReader(text), "export -p")
	if err != nil {
		return nil, err
	}
	var env []string
	config := &expand.Config{}
	for node := range syntax.Preorder(script) {
		assignment, ok := node.(*syntax.Assign)
		if !ok || assignment.Name == nil || assignment.Value == nil {
			continue
		}
		value, err := expand.Literal(config, assignment.Value)
		if err != nil {
			return nil, err
		}
		env = append(env, assignment.Name.Value+"="+value)
	}
	return env, nil
}
