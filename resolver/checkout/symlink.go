package checkout

import (
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

const (
	maxLinkHops   = 40 // as in Linux
	maxLinkLength = 4096
)

// resolution is where a path leads when links are followed.
type resolution struct {
	node    node     // nothing if the path dangles or escapes
	path    string   // where it ends, unless it escapes
	escapes bool     // it leaves the tree, enters .git, or cannot be followed to its end
	links   []string // the links on the way
}

// resolve follows a path as the kernel would. A missing name is taken for a
// folder that may be made later, so a way out behind it is still found.
func (s *objectStore) resolve(tree plumbing.Hash, name string) (resolution, error) {
	var result resolution
	names, nodes := []string{}, []node{{filemode.Dir, tree}}
	for rest := strings.Split(name, "/"); len(rest) > 0; {
		part, current := rest[0], nodes[len(nodes)-1]
		rest = rest[1:]
		switch {
		case part == "" || part == ".":
			continue
		case part == ".." && len(names) == 0, strings.EqualFold(part, ".git"):
			result.escapes = true
			return result, nil
		case part == "..":
			names, nodes = names[:len(names)-1], nodes[:len(nodes)-1]
			continue
		}
		var next node
		if current.isDir() {
			var err error
			if next, err = s.child(current.id, part); err != nil {
				return result, err
			}
		}
		if !next.isLink() {
			names, nodes = append(names, part), append(nodes, next)
			continue
		}
		result.links = append(result.links, path.Join(path.Join(names...), part))
		target, err := s.blob(next.id)
		if err != nil {
			return result, err
		}
		if len(result.links) > maxLinkHops || len(target) > maxLinkLength || path.IsAbs(string(target)) {
			result.escapes = true
			return result, nil
		}
		rest = append(strings.Split(string(target), "/"), rest...)
	}
	result.node, result.path = nodes[len(nodes)-1], path.Join(names...)
	return result, nil
}

// resolveLinks follows every link of a tree.
func (s *objectStore) resolveLinks(tree plumbing.Hash) (map[string]resolution, error) {
	all, err := s.difference(plumbing.ZeroHash, tree)
	if err != nil {
		return nil, err
	}
	links := map[string]resolution{}
	for name, file := range all {
		if file.isLink() {
			if links[name], err = s.resolve(tree, name); err != nil {
				return nil, err
			}
		}
	}
	return links, nil
}
