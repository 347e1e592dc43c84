package git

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

// Resolution is where a path leads when links are followed.
type Resolution struct {
	Node    Node     // nothing if the path dangles or escapes
	Path    string   // where it ends, unless it escapes
	Escapes bool     // it leaves the tree, enters .git, or cannot be followed to its end
	Links   []string // the links on the way
}

// Resolve follows a path as the kernel would. A missing name is taken for a
// folder that may be made later, so a way out behind it is still found.
func (s *Objects) Resolve(tree plumbing.Hash, name string) (Resolution, error) {
	var result Resolution
	names, nodes := []string{}, []Node{{filemode.Dir, tree}}
	for rest := strings.Split(name, "/"); len(rest) > 0; {
		part, current := rest[0], nodes[len(nodes)-1]
		rest = rest[1:]
		switch {
		case part == "" || part == ".":
			continue
		case part == ".." && len(names) == 0, strings.EqualFold(part, ".git"):
			result.Escapes = true
			return result, nil
		case part == "..":
			names, nodes = names[:len(names)-1], nodes[:len(nodes)-1]
			continue
		}
		var next Node
		if current.IsDir() {
			var err error
			next, err = s.child(current.ID, part)
			if err != nil {
				return result, err
			}
		}
		if !next.IsLink() {
			names, nodes = append(names, part), append(nodes, next)
			continue
		}
		result.Links = append(result.Links, path.Join(path.Join(names...), part))
		target, err := s.Blob(next.ID)
		if err != nil {
			return result, err
		}
		if len(result.Links) > maxLinkHops || len(target) > maxLinkLength || path.IsAbs(string(target)) {
			result.Escapes = true
			return result, nil
		}
		rest = append(strings.Split(string(target), "/"), rest...)
	}
	result.Node, result.Path = nodes[len(nodes)-1], path.Join(names...)
	return result, nil
}

// ResolveLinks follows every link of a tree.
func (s *Objects) ResolveLinks(tree plumbing.Hash) (map[string]Resolution, error) {
	all, err := s.difference(plumbing.ZeroHash, tree)
	if err != nil {
		return nil, err
	}
	links := map[string]Resolution{}
	for name, file := range all {
		if file.IsLink() {
			links[name], err = s.Resolve(tree, name)
			if err != nil {
				return nil, err
			}
		}
	}
	return links, nil
}
