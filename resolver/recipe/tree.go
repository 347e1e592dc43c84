package recipe

import (
	"encoding/json"
	"io"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/issueresolver/issue-resolver/internal/text"
)

// maxFileSize bounds what is read of a manifest or a test file.
const maxFileSize = 8 << 20

// tree reads a repository, listing each folder once at most. What cannot be
// read counts as absent.
type tree struct {
	fsys    fs.FS
	folders map[string][]fs.DirEntry
	// plain takes the simplest way to the tests, for a recipe to try where the project's own does not work.
	plain bool
}

func newTree(fsys fs.FS) *tree { return &tree{fsys: fsys, folders: map[string][]fs.DirEntry{}} }

func (t *tree) list(dir string) []fs.DirEntry {
	entries, known := t.folders[dir]
	if !known {
		entries, _ = fs.ReadDir(t.fsys, dir)
		t.folders[dir] = entries
	}
	return entries
}

// has reports whether dir holds one of the names.
func (t *tree) has(dir string, names ...string) bool {
	return slices.ContainsFunc(t.list(dir), func(entry fs.DirEntry) bool {
		return slices.Contains(names, entry.Name())
	})
}

// hasSuffix reports whether a name in dir ends in suffix.
func (t *tree) hasSuffix(dir, suffix string) bool {
	return slices.ContainsFunc(t.list(dir), func(entry fs.DirEntry) bool {
		return strings.HasSuffix(entry.Name(), suffix)
	})
}

// above finds the nearest folder, from dir upwards, that holds one of the names.
func (t *tree) above(dir string, names ...string) (string, bool) {
	for folder := range upwards(dir) {
		if t.has(folder, names...) {
			return folder, true
		}
	}
	return dir, false
}

// below returns dir as seen from root, a folder above it.
func below(root, dir string) string { return strings.TrimPrefix(dir, root+"/") }

// upwards yields dir and then each folder above it, ending with the root.
func upwards(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for folder := dir; yield(folder) && folder != path.Dir(folder); {
			folder = path.Dir(folder)
		}
	}
}

func (t *tree) text(elements ...string) string {
	name := path.Join(elements...)
	if !t.has(path.Dir(name), path.Base(name)) {
		return ""
	}
	return ReadText(t.fsys, name)
}

// ReadText reads a file, however it was saved. What cannot be read is empty.
func ReadText(fsys fs.FS, name string) string {
	file, err := fsys.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxFileSize))
	return text.Decode(data)
}

// document is a parsed JSON or TOML file.
type document map[string]any

func (t *tree) document(elements ...string) document {
	name := path.Join(elements...)
	return parseDocument(name, t.text(name))
}

// parseDocument returns nil for a file that is missing or malformed.
func parseDocument(name, content string) document {
	unmarshal := json.Unmarshal
	if path.Ext(name) == ".toml" {
		unmarshal = toml.Unmarshal
	}
	var parsed map[string]any
	if unmarshal([]byte(content), &parsed) != nil {
		return nil
	}
	return parsed
}

// get follows a dotted key, and returns nil where it leads nowhere.
func (d document) get(key string) any {
	var value any = map[string]any(d)
	for name := range strings.SplitSeq(key, ".") {
		table, _ := value.(map[string]any)
		value = table[name]
	}
	return value
}

// has reports whether one of the dotted keys has a value.
func (d document) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return d.get(key) != nil })
}

func (d document) text(key string) string {
	text, _ := d.get(key).(string)
	return text
}

// strings returns the texts in a list.
func (d document) strings(key string) []string {
	items, _ := d.get(key).([]any)
	var texts []string
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}
