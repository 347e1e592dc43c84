// Package document reads the Markdown files with which a project instructs agents.
package document

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/issueresolver/issue-resolver/internal/text"
)

// MaxSize is the most bytes of text that are taken from one file.
const MaxSize = 64_000

// ErrCut comes with the start of a file that is longer than MaxSize.
var ErrCut = fmt.Errorf("only its first %d bytes are used: split or shorten it", MaxSize)

// Read returns the text of a regular file.
func Read(files fs.FS, name string) (string, error) {
	if info, err := fs.Stat(files, name); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() {
		return "", fs.ErrNotExist
	}
	file, err := files.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, 4*MaxSize)) // room for UTF-16 with CRLF
	content := strings.TrimSpace(text.Decode(data))
	switch {
	case err != nil:
		return "", err
	case strings.ContainsRune(content, 0):
		return "", errors.New("it is not text: save it as UTF-8")
	case len(content) > MaxSize:
		return text.Start(content, MaxSize), ErrCut
	}
	return content, nil
}

// Problems lists what is wrong with a project's files.
type Problems []error

// Add names a file and its fault. A file that does not exist has none.
func (p *Problems) Add(name string, err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		*p = append(*p, fmt.Errorf("%s: %w", name, err))
	}
}

// Split decodes the YAML front matter, if there is any, and returns the rest.
func Split(content string, front any) (body string, err error) {
	first, rest, _ := strings.Cut(content, "\n")
	if strings.TrimSpace(first) != "---" {
		return content, nil
	}
	var header strings.Builder
	header.WriteString("\n") // so that errors give the file's line numbers
	for line := range strings.Lines(rest) {
		if rest = rest[len(line):]; strings.TrimRight(line, " \t\n") == "---" {
			if err := yaml.Unmarshal([]byte(header.String()), front); err != nil {
				return "", fmt.Errorf("its front matter is not valid: %s", text.Line(strings.TrimPrefix(err.Error(), "yaml: "), 300))
			}
			return strings.TrimSpace(rest), nil
		}
		header.WriteString(quoted(strings.ReplaceAll(line, "\u00a0", " "))) // as pasted from a web page
	}
	return "", errors.New("its front matter does not end: add a line of ---")
}

// quoted protects what people leave bare and YAML would refuse: a description
// with a colon in it, and a pattern that starts with a star.
func quoted(line string) string {
	key, value, found := strings.Cut(line, ": ")
	if !found && strings.HasPrefix(strings.TrimSpace(line), "- ") {
		key, value, _ = strings.Cut(line, "- ")
		key += "-"
	} else if key == "description" || key == "paths" || key == "tools" {
		key += ":"
	} else {
		return line
	}
	value = strings.TrimSpace(value)
	if strings.HasPrefix(value, "*") || strings.Contains(value, ": ") && !strings.ContainsAny(value[:1], `"'[|>`) {
		return key + " " + strconv.Quote(value) + "\n"
	}
	return line
}

// List is a YAML list, or one text whose items are separated by commas.
type List []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *List) UnmarshalYAML(node *yaml.Node) error {
	var items []string
	if node.Kind == yaml.ScalarNode {
		depth := 0 // commas in the braces of a pattern separate nothing
		items = strings.FieldsFunc(node.Value, func(r rune) bool {
			depth += strings.Count("{(", string(r)) - strings.Count("})", string(r))
			return r == ',' && depth == 0
		})
	} else if err := node.Decode(&items); err != nil {
		return err
	}
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" {
			*l = append(*l, item)
		}
	}
	return nil
}
