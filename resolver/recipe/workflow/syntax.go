package workflow

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/issueresolver/issue-resolver/internal/text"
)

const maxFileSize = 512 << 10

// file is a workflow or an action, as it is written.
type file struct {
	On       yaml.Node
	Env      map[string]string
	Defaults defaults
	Jobs     yaml.Node

	Inputs map[string]input
	Runs   struct {
		Using string
		Steps []step
	}
}

type input struct{ Default yaml.Node }

type defaults struct {
	Run struct {
		Shell string
		Dir   string `yaml:"working-directory"`
	}
}

type trigger struct {
	Types, Branches, Tags, Paths list
	IgnoredPaths                 list `yaml:"paths-ignore"`
	Inputs                       map[string]input
}

type job struct {
	Name, If, Uses         string
	RunsOn                 yaml.Node `yaml:"runs-on"`
	Optional               string    `yaml:"continue-on-error"`
	Strategy               struct{ Matrix yaml.Node }
	Environment, Container yaml.Node
	With                   map[string]yaml.Node
	Env                    map[string]string
	Defaults               defaults
	Services               map[string]Service
	Steps                  []step
}

type step struct {
	Name, If, Uses, Run, Shell string
	Dir                        string `yaml:"working-directory"`
	Optional                   string `yaml:"continue-on-error"`
	With, Env                  map[string]string
}

// list may be written as its only item.
type list []string

func (l *list) UnmarshalYAML(node *yaml.Node) error {
	*l = texts(valueOf(node))
	return nil
}

func parse(fsys fs.FS, name string) (file, error) {
	source, err := fsys.Open(name)
	if err != nil {
		return file{}, err
	}
	defer source.Close()
	data, err := io.ReadAll(io.LimitReader(source, maxFileSize+1))
	if err != nil {
		return file{}, err
	}
	if len(data) > maxFileSize {
		return file{}, fmt.Errorf("it is larger than %d KiB", maxFileSize>>10)
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text.Decode(data)), &root); err != nil {
		return file{}, err
	}
	// Decoding it whole refuses the aliases that loop or multiply, which valueOf would follow.
	if err := root.Decode(new(any)); err != nil {
		return file{}, err
	}
	return decode[file](&root), nil
}

// decode leaves out a field of another type, such as an expression in place of a table.
func decode[T any](node *yaml.Node) T {
	var value, zero T
	if err := node.Decode(&value); err != nil && !errors.As(err, new(*yaml.TypeError)) {
		return zero
	}
	return value
}

// valueOf gives what an expression sees of a node. Numbers stay as they are written, and keys ignore case.
func valueOf(node *yaml.Node) any {
	switch {
	case node.Kind == yaml.AliasNode:
		return valueOf(node.Alias)
	case node.Kind == yaml.SequenceNode:
		items := []any{}
		for _, item := range node.Content {
			items = append(items, valueOf(item))
		}
		return items
	case node.Kind == yaml.MappingNode:
		fields := object{}
		for i := 0; i+1 < len(node.Content); i += 2 {
			fields[strings.ToLower(node.Content[i].Value)] = valueOf(node.Content[i+1])
		}
		return fields
	case node.IsZero(), node.Tag == "!!null":
		return nil
	case node.Tag == "!!bool":
		return strings.EqualFold(node.Value, "true")
	}
	return node.Value
}

// triggers returns the events that start a workflow.
func (f file) triggers() map[string]trigger {
	if _, detailed := valueOf(&f.On).(object); detailed {
		return decode[map[string]trigger](&f.On)
	}
	events := map[string]trigger{}
	for _, name := range texts(valueOf(&f.On)) {
		events[name] = trigger{}
	}
	return events
}
