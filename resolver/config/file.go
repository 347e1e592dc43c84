package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/internal/text"
)

// The names of a repository's settings file. The first that exists is read.
const (
	File          = ".github/resolver.yml"
	AlternateFile = ".github/resolver.yaml"
)

const (
	maxFileSize = 256 << 10
	// maxExpansion is how many times its own length a file's aliases may make of it.
	maxExpansion = 16
)

// FileError is a mistake in a settings file.
type FileError struct {
	Path string
	Err  error
}

func (e *FileError) Error() string { return e.Path + ": " + e.Err.Error() }

// Load reads the settings file, if there is one, with a function that returns
// fs.ErrNotExist for a missing file.
func Load(readFile func(path string) ([]byte, error)) (Layer, error) {
	for _, path := range []string{File, AlternateFile} {
		data, err := readFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return Layer{}, err
		}
		layer, err := parseFile(data)
		if err != nil {
			return Layer{}, &FileError{path, err}
		}
		return layer, nil
	}
	return Layer{}, nil
}

func parseFile(data []byte) (Layer, error) {
	if len(data) > maxFileSize {
		return Layer{}, fmt.Errorf("it is larger than %d KiB", maxFileSize>>10)
	}
	content := strings.ReplaceAll(text.Decode(data), "\u00a0", " ") // as pasted from a web page
	var lines [][]rune
	for line := range strings.Lines(content) {
		lines = append(lines, []rune(line))
	}
	var layer Layer
	room := maxExpansion * len(content)
	decoder := yaml.NewDecoder(strings.NewReader(content))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Layer{}, fmt.Errorf("it is not YAML (%s): indent with spaces, "+
				"and put quotes around text that starts with * or @ or holds \": \"",
				strings.TrimPrefix(err.Error(), "yaml: "))
		}
		room = roomAfter(&document, room)
		if room < 0 {
			return Layer{}, fmt.Errorf("its aliases make it over %d times as long: write the values out", maxExpansion)
		}
		keepBareTags(&document, lines)
		if err := layer.setMapping(document.Content[0]); err != nil {
			return Layer{}, err
		}
	}
	_, err := security.NewStrict(Merge(layer).Rules())
	return layer, err
}

// roomAfter takes from room the length of a node with its aliases written out. It stops
// below zero, so it also ends for an alias that holds itself.
func roomAfter(node *yaml.Node, room int) int {
	pending := []*yaml.Node{node}
	for len(pending) > 0 && room >= 0 {
		next := resolved(pending[0])
		room -= len(next.Value) + len(next.Content)
		pending = append(pending[1:], next.Content...)
	}
	return room
}

// keepBareTags puts back each lone "!" that YAML has dropped, which would turn
// "! grep TODO" into its opposite.
func keepBareTags(node *yaml.Node, lines [][]rune) {
	if node.Kind == yaml.ScalarNode && node.Line <= len(lines) {
		if line := lines[node.Line-1]; node.Column < len(line) && string(line[node.Column-1:node.Column+1]) == "! " {
			node.Tag = "!"
		}
	}
	for _, child := range node.Content {
		keepBareTags(child, lines)
	}
}

func (l *Layer) setMapping(root *yaml.Node) error {
	if root.Kind != yaml.MappingNode && root.Tag != "!!null" {
		return fmt.Errorf("line %d: expected lines of the form \"key: value\"", root.Line)
	}
	for i := 0; i < len(root.Content); i += 2 {
		if err := l.setNode(root.Content[i].Value, root.Content[i+1]); err != nil {
			return fmt.Errorf("line %d: %w", root.Content[i].Line, err)
		}
	}
	return nil
}

func (l *Layer) setNode(key string, value *yaml.Node) error {
	setting, err := lookup(key)
	switch {
	case err != nil:
		return err
	case setting.Operator:
		return fmt.Errorf("%s belongs to the operator: set it in the workflow or on the server", setting.Name)
	case l.Has(setting.Name):
		return fmt.Errorf("%s is set twice", setting.Name)
	}
	nodes := []*yaml.Node{value}
	if list := resolved(value); list.Kind == yaml.SequenceNode {
		nodes = list.Content
	}
	var texts []string
	for _, node := range nodes {
		node = resolved(node)
		switch {
		case node.Kind != yaml.ScalarNode || node.Tag != "" && !strings.HasPrefix(node.Tag, "!!"):
			return fmt.Errorf("%s takes a value or a list of values; "+
				"put quotes around text that holds \": \" or starts with ! or {", setting.Name)
		case strings.ContainsRune(node.Value, unicode.ReplacementChar):
			return fmt.Errorf("%s is not UTF-8: save the file in that encoding", setting.Name)
		case strings.IndexAny(node.Value, "“‘„") == 0:
			return fmt.Errorf("%s has typographic quotes: type straight ones", setting.Name)
		case node.Tag != "!!null":
			texts = append(texts, node.Value)
		}
	}
	if err := l.Set(setting.Name, texts...); err != nil {
		return fmt.Errorf("%s: %w", setting.Name, err)
	}
	return nil
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
