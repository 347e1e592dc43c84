package checkout

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// node is what a tree has at a path. The zero node is nothing.
type node struct {
	mode filemode.FileMode
	id   plumbing.Hash
}

func (n node) exists() bool    { return n.mode != filemode.Empty }
func (n node) isDir() bool     { return n.mode == filemode.Dir }
func (n node) isLink() bool    { return n.mode == filemode.Symlink }
func (n node) isGitlink() bool { return n.mode == filemode.Submodule }
func (n node) isFile() bool    { return n.mode.IsFile() && !n.isLink() }
func (n node) isBlob() bool    { return n.mode.IsFile() }

// edits maps paths to their new content. The zero node deletes.
type edits map[string]node

func (e edits) paths() []string { return slices.Sorted(maps.Keys(e)) }

// child returns one entry of a tree.
func (s *objectStore) child(tree plumbing.Hash, name string) (node, error) {
	entries, err := s.entries(tree)
	for _, key := range []string{name, name + "/"} {
		i, found := slices.BinarySearchFunc(entries, key, func(entry object.TreeEntry, key string) int {
			return strings.Compare(sortKey(entry), key)
		})
		if found {
			return node{entries[i].Mode, entries[i].Hash}, nil
		}
	}
	return node{}, err
}

// sortKey gives git's order of a tree's entries.
func sortKey(entry object.TreeEntry) string {
	if entry.Mode == filemode.Dir {
		return entry.Name + "/"
	}
	return entry.Name
}

// lookup returns what is at a path, without following links.
func (s *objectStore) lookup(tree plumbing.Hash, name string) (found node, err error) {
	found = node{filemode.Dir, tree}
	for part := range strings.SplitSeq(name, "/") {
		if !found.isDir() {
			return node{}, nil
		}
		if found, err = s.child(found.id, part); err != nil {
			return node{}, err
		}
	}
	return found, nil
}

// leaf is like lookup, but takes a folder for nothing.
func (s *objectStore) leaf(tree plumbing.Hash, name string) (node, error) {
	found, err := s.lookup(tree, name)
	if found.isDir() {
		return node{}, err
	}
	return found, err
}

// difference returns the edits that turn one tree into another. From the zero
// id, that is every file of the other.
func (s *objectStore) difference(from, to plumbing.Hash) (edits, error) {
	found := edits{}
	return found, s.addDifference(found, "", from, to)
}

func (s *objectStore) addDifference(found edits, dir string, from, to plumbing.Hash) error {
	if from == to {
		return nil
	}
	pairs := map[string][2]node{}
	for side, tree := range []plumbing.Hash{from, to} {
		entries, err := s.entries(tree)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			pair := pairs[entry.Name]
			pair[side] = node{entry.Mode, entry.Hash}
			pairs[entry.Name] = pair
		}
	}
	for name, pair := range pairs {
		var subtrees [2]plumbing.Hash
		for side := range pair {
			if pair[side].isDir() {
				subtrees[side], pair[side] = pair[side].id, node{}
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

// edit writes the tree that results from changes. A new file replaces a folder
// of its name, and a new folder replaces a file.
func (s *objectStore) edit(tree plumbing.Hash, changes edits) (plumbing.Hash, error) {
	entries, err := s.editedEntries(tree, changes)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	return s.write((&object.Tree{Entries: entries}).Encode)
}

func (s *objectStore) editedEntries(tree plumbing.Hash, changes edits) ([]object.TreeEntry, error) {
	entries, err := s.entries(tree)
	if err != nil {
		return nil, err
	}
	nodes := map[string]node{}
	for _, entry := range entries {
		nodes[entry.Name] = node{entry.Mode, entry.Hash}
	}
	below := map[string]edits{}
	for name, content := range changes {
		switch dir, rest, nested := strings.Cut(name, "/"); {
		case nested && below[dir] == nil:
			below[dir] = edits{rest: content}
		case nested:
			below[dir][rest] = content
		case content.exists() || !nodes[name].isDir():
			nodes[name] = content
		}
	}
	for name, changes := range below {
		if nodes[name], err = s.editFolder(nodes[name], changes); err != nil {
			return nil, err
		}
	}
	var edited []object.TreeEntry
	for name, content := range nodes {
		if content.exists() {
			edited = append(edited, object.TreeEntry{Name: name, Mode: content.mode, Hash: content.id})
		}
	}
	slices.SortFunc(edited, func(a, b object.TreeEntry) int { return strings.Compare(sortKey(a), sortKey(b)) })
	return edited, nil
}

func (s *objectStore) editFolder(old node, changes edits) (node, error) {
	var tree plumbing.Hash
	if old.isDir() {
		tree, old = old.id, node{}
	}
	entries, err := s.editedEntries(tree, changes)
	if err != nil || len(entries) == 0 {
		return old, err
	}
	tree, err = s.write((&object.Tree{Entries: entries}).Encode)
	return node{filemode.Dir, tree}, err
}

// parents returns the folders above a path, innermost first.
func parents(name string) []string {
	var dirs []string
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}
