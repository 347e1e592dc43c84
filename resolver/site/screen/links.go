package screen

import (
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/git"
)

// protected also covers what a protected link leads to: where AGENTS.md links
// to notes/rules.md, an edit of the latter changes the instructions.
func (s *screening) protected(name string) bool {
	if s.rules.Protected == nil {
		return false
	}
	for link, leads := range s.baseLinks {
		if (leads.Path == name || slices.Contains(leads.Links, name)) && s.rules.Protected(link) {
			return true
		}
		rest, inside := strings.CutPrefix(name, leads.Path)
		if inside && strings.HasPrefix(rest, "/") && s.rules.Protected(link+rest) {
			return true
		}
	}
	return s.rules.Protected(name)
}

// holdLinks repeats, because holding one link back changes where others lead.
func (s *screening) holdLinks() error {
	isLink := func(f git.FileChange) bool { return f.Mode == git.ModeSymlink || f.OldMode == git.ModeSymlink }
	if !slices.ContainsFunc(s.files, isLink) {
		return nil
	}
	for {
		before := len(s.held)
		if err := s.holdEscapingLinks(); err != nil {
			return err
		}
		if err := s.holdDependents(); err != nil || len(s.held) == before {
			return err
		}
	}
}

func (s *screening) holdEscapingLinks() error {
	tree, err := s.repo.Objects().Edit(s.base, s.kept)
	if err != nil {
		return err
	}
	links, err := s.repo.Objects().ResolveLinks(tree)
	var culprits []string
	for name, now := range links {
		_, changed := s.kept[name]
		switch before := s.baseLinks[name]; {
		case now.Escapes && changed:
			culprits = append(culprits, name)
		case now.Escapes && !before.Escapes: // an old link, led out by a change on its way
			culprits = slices.Concat(culprits, now.Links, before.Links)
		}
	}
	for _, name := range culprits {
		s.hold(name, ReasonEscapingLink)
	}
	return err
}
