package git

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Node is what a tree has at a path. The zero node is nothing.
type Node struct {
	Mode filemode.FileMode
	ID   plumbing.Hash
}

// Exists reports whether there is anything.
func (n Node) Exists() bool { return n.Mode != filemode.Empty }

// IsDir reports whether it is a tree.
func (n Node) IsDir() bool { return n.Mode == filemode.Dir }

// IsLink reports whether it is a symbolic link.
func (n Node) IsLink() bool { return n.Mode == filemode.Symlink }

// IsGitlink reports whether it is the commit of a submodule.
func (n Node) IsGitlink() bool { return n.Mode == filemode.Submodule }

// IsFile reports whether it is a regular file, executable or not.
func (n Node) IsFile() bool { return n.Mode.IsFile() && !n.IsLink() }

// IsBlob reports whether it is a file or a link.
func (n Node) IsBlob() bool { return n.Mode.IsFile() }

// Edits maps paths to their new content. The zero node deletes.
type Edits map[string]Node

// Paths returns the edited paths in order.
func (e Edits) Paths() []string { return slices.Sorted(maps.Keys(e)) }

// child returns one entry of a tree.
func (s *Objects) child(tree plumbing.Hash, name string) (Node, error) {
	entries, err := s.Entries(tree)
	for _, key := range []string{name, name + "/"} {
		i, found := slices.BinarySearchFunc(entries, key, func(entry object.TreeEntry, key string) int {
			return strings.Compare(sortKey(entry), key)
		})
		if found {
			return Node{entries[i].Mode, entries[i].Hash}, nil
		}
	}
	return Node{}, err
}

// sortKey gives git's order of a tree's entries.
func sortKey(entry object.TreeEntry) string {
	if entry.Mode == filemode.Dir {
		return entry.Name + "/"
	}
	return entry.Name
}

// Lookup returns what is at a path, without following links.
func (s *Objects) Lookup(tree plumbing.Hash, name string) (found Node, err error) {
	found = Node{filemode.Dir, tree}
	for part := range strings.SplitSeq(name, "/") {
		if !found.IsDir() {
			return Node{}, nil
		}
		found, err = s.child(found.ID, part)
		if err != nil {
			return Node{}, err
		}
	}
	return found, nil
}

// Leaf is like Lookup, but takes a folder for nothing.
func (s *Objects) Leaf(tree plumbing.Hash, name string) (Node, error) {
	found, err := s.Lookup(tree, name)
	if found.IsDir() {
		return Node{}, err
	}
	return found, err
}

// difference returns the edits that turn one tree into another. From the zero
// id, that is every file of the other.
func (s *Objects) difference(from, to plumbing.Hash) (Edits, error) {
	found := Edits{}
	return found, s.addDifference(found, "", from, to)
}

func (s *Objects) addDifference(found Edits, dir string, from, to plumbing.Hash) error {
	if from == to {
		return nil
	}
	pairs := map[string][2]Node{}
	for side, tree := range []plumbing.Hash{from, to} {
		entries, err := s.Entries(tree)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			pair := pairs[entry.Name]
			pair[side] = Node{entry.Mode, entry.Hash}
			pairs[entry.Name] = pair
		}
	}
	for name, pair := range pairs {
		var subtrees [2]plumbing.Hash
		for side := range pair {
			if pair[side].IsDir() {
				subtrees[side], pair[side] = pair[side].ID, Node{}
			}
		}
		if pair[0] != pair[1] {
			found[dir+name] = pair[1]
		}
		if err := s.addDifference(found, dir+name+"/", subtrees[0], subtrees[1]); err != nil {
			return err
		}
	}
	return nil
}

// Edit writes the tree that results from changes. A new file replaces a folder
// of its name, and a new folder replaces a file.
func (s *Objects) Edit(tree plumbing.Hash, changes Edits) (plumbing.Hash, error) {
	entries, err := s.editedEntries(tree, changes)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	return s.write((&object.Tree{Entries: entries}).Encode)
}

func (s *Objects) editedEntries(tree plumbing.Hash, changes Edits) ([]object.TreeEntry, error) {
	entries, err := s.Entries(tree)
	if err != nil {
		return nil, err
	}
	nodes := map[string]Node{}
	for _, entry := range entries {
		nodes[entry.Name] = Node{entry.Mode, entry.Hash}
	}
	below := map[string]Edits{}
	for name, content := range changes {
		switch dir, rest, nested := strings.Cut(name, "/"); {
		case nested && below[dir] == nil:
			below[dir] = Edits{rest: content}
		case nested:
			below[dir][rest] = content
		case content.Exists() || !nodes[name].IsDir():
			nodes[name] = content
		}
	}
	for name, changes := range below {
		nodes[name], err = s.editFolder(nodes[name], changes)
		if err != nil {
			return nil, err
		}
	}
	var edited []object.TreeEntry
	for name, content := range nodes {
		if content.Exists() {
			edited = append(edited, object.TreeEntry{Name: name, Mode: content.Mode, Hash: content.ID})
		}
	}
	slices.SortFunc(edited, func(a, b object.TreeEntry) int { return strings.Compare(sortKey(a), sortKey(b)) })
	return edited, nil
}

func (s *Objects) editFolder(old Node, changes Edits) (Node, error) {
	var tree plumbing.Hash
	if old.IsDir() {
		tree, old = old.ID, Node{}
	}
	entries, err := s.editedEntries(tree, changes)
	if err != nil || len(entries) == 0 {
		return old, err
	}
	tree, err = s.write((&object.Tree{Entries: entries}).Encode)
	return Node{filemode.Dir, tree}, err
}

// ParentDirs returns the folders above a path, innermost first.
func ParentDirs(name string) []string {
	var dirs []string
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}

// ValidPath reports whether a name is a clean path below a tree's root. It need not be UTF-8.
func ValidPath(name string) bool {
	const maxLength = 4096
	if name == "." || len(name) > maxLength || strings.Contains(name, "\x00") {
		return false
	}
	return fs.ValidPath(strings.ToValidUTF8(name, "_"))
}

// BlobMode parses the mode of a file or a link, and no other.
func BlobMode(mode Mode) (filemode.FileMode, bool) {
	parsed, err := filemode.New(string(mode))
	return parsed, err == nil && (mode == ModeFile || mode == ModeExecutable || mode == ModeSymlink)
}
