package document

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/issueresolver/issue-resolver/internal/text"
)

// bareTag marks a value that is not valid YAML, and is taken as it was typed.
const bareTag = "!bare"

// Split decodes the YAML front matter, if there is any, and returns the rest.
func Split(content string, front any) (body string, err error) {
	first, rest, _ := strings.Cut(content, "\n")
	if strings.TrimSpace(first) != "---" {
		return content, nil
	}
	end := 0
	for line := range strings.Lines(rest) {
		if strings.TrimRight(line, " \t\n") == "---" {
			header := strings.ReplaceAll(rest[:end], "\u00a0", " ") // as pasted from a web page
			return strings.TrimSpace(rest[end+len(line):]), decode(header, front)
		}
		end += len(line)
	}
	return "", errors.New("its front matter does not end: add a line of ---")
}

// decode accepts what people write for other agents and YAML would refuse, such
// as "argument-hint: [from] [to]", a colon in a description, or a bare *.go.
func decode(header string, front any) error {
	if unmarshal(header, front) == nil {
		return nil
	}
	for _, entry := range entries(header) {
		err := unmarshal(entry, front)
		key, value, found := strings.Cut(entry, ":")
		if err != nil && found {
			bare := fmt.Sprintf("%s: %s %s", key, bareTag, strconv.Quote(strings.TrimSpace(value)))
			err = unmarshal(bare, front)
		}
		if err != nil {
			return fmt.Errorf("its front matter is not valid at %q", text.Line(entry, 100))
		}
	}
	return nil
}

func unmarshal(source string, front any) error {
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(source), &root); err != nil || root.IsZero() {
		return err
	}
	endAtRepeatedKey(&root)
	return root.Decode(front)
}

// endAtRepeatedKey cuts each mapping behind its first repeated key. The decoder
// still refuses it, but no longer writes an error for every pair of equal keys.
func endAtRepeatedKey(node *yaml.Node) {
	seen := map[string]bool{}
	for i, child := range node.Content {
		endAtRepeatedKey(child)
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			continue
		}
		key := fmt.Sprint(child.Kind, ":", child.Value)
		if seen[key] {
			node.Content = node.Content[:i+2]
			return
		}
		seen[key] = true
	}
}

// entries cuts a header before each line that starts with a key.
func entries(header string) (all []string) {
	start, end := 0, 0
	for line := range strings.Lines(header) {
		key, _, found := strings.Cut(line, ":")
		if end > 0 && found && key != "" && !strings.ContainsAny(key, " \t#") {
			all = append(all, header[start:end])
			start = end
		}
		end += len(line)
	}
	return append(all, header[start:])
}

// List is a YAML list, or one text whose items are separated by commas.
type List []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *List) UnmarshalYAML(node *yaml.Node) (err error) {
	var items []string
	switch {
	case node.Tag == bareTag:
		items, err = bareItems(node.Value)
	case node.Kind == yaml.ScalarNode:
		items = separate(node.Value)
	default:
		err = node.Decode(&items)
	}
	*l = nil
	for _, item := range items {
		if item := strings.TrimSpace(item); item != "" {
			*l = append(*l, item)
		}
	}
	return err
}

// bareItems reads a list, in brackets or with dashes, whose items lack the quotes that YAML wants.
func bareItems(value string) (items []string, err error) {
	if strings.HasPrefix(value, "[") {
		if !strings.HasSuffix(value, "]") {
			return nil, errors.New("the list does not end")
		}
		value = value[1 : len(value)-1]
	}
	for line := range strings.Lines(value) {
		line, _, _ = strings.Cut(" "+line, " #")
		for _, item := range separate(strings.TrimPrefix(strings.TrimSpace(line), "- ")) {
			items = append(items, strings.Trim(item, ` "'`))
		}
	}
	return items, nil
}

// separate cuts at commas, but not in the braces of a pattern or the brackets of Bash(a, b).
func separate(value string) []string {
	depth := 0
	return strings.FieldsFunc(value, func(r rune) bool {
		depth += strings.Count("{(", string(r)) - strings.Count("})", string(r))
		return r == ',' && depth == 0
	})
}
