// Package screen holds back the files that a change may not have, and names
// every reason for which a path is left out of a change.
package screen

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/issueresolver/issue-resolver/resolver/git"
)

// DefaultMaxChangeSize is the size limit of [Rules] that name none.
const DefaultMaxChangeSize = 100 << 20

// partOverlap is more than any encoding makes of 48 KB, the largest secret that GitHub keeps.
const partSize, partOverlap = 1 << 20, 256 << 10

// hiddenName stands in for a path that is itself a secret.
const hiddenName = "<secret-hidden>"

// Rules say what a change may not hold.
type Rules struct {
	// Protected reports whether a path may not be added, changed or deleted.
	// A file is also judged by the names that the base's links give it.
	Protected func(path string) bool
	// Secret reports whether a name or content holds a secret value.
	Secret func([]byte) bool
	// MaxSize bounds the bytes of all changed files together, LFS content
	// included. The largest are held back until the rest fit.
	MaxSize int64
}

// Apply returns a change without the files that break the rules, and names
// those. Changed submodules and links that leave the tree are always held
// back. So is the other half of a rename, so that no file is lost.
func Apply(ctx context.Context, r *git.Repository, change git.Change, rules Rules) (git.Change, []Omission, error) {
	base, kept, err := r.EditsOf(change)
	if err != nil {
		return git.Change{}, nil, err
	}
	s := &screening{repo: r, rules: rules, base: base, kept: kept, held: Omissions{}, files: change.Files}
	s.baseLinks, err = r.Objects().ResolveLinks(base)
	if err != nil {
		return git.Change{}, nil, err
	}
	for _, step := range []func() error{s.holdByPath, s.holdBySize, s.holdSecrets, s.holdLinks} {
		if err := step(); err != nil {
			return git.Change{}, nil, err
		}
		if err := s.holdDependents(); err != nil {
			return git.Change{}, nil, err
		}
	}
	if len(s.held) == 0 {
		return change, nil, nil
	}
	tree, err := r.Objects().Edit(base, s.kept)
	if err != nil {
		return git.Change{}, nil, err
	}
	held := s.held.List()
	for i := range held {
		if s.secret([]byte(held[i].Path)) {
			held[i].Path = hiddenName
		}
	}
	screened, err := r.Compare(ctx, change.Base, tree.String())
	return screened, held, err
}

type screening struct {
	repo      *git.Repository
	rules     Rules
	base      plumbing.Hash
	baseLinks map[string]git.Resolution
	files     []git.FileChange
	kept      git.Edits
	held      Omissions
	part      bytes.Buffer
}

func (s *screening) hold(name string, reason Reason) {
	if _, kept := s.kept[name]; kept {
		delete(s.kept, name)
		s.held[name] = reason
	}
}

func (s *screening) secret(data []byte) bool { return s.rules.Secret != nil && s.rules.Secret(data) }

func (s *screening) holdByPath() error {
	for _, name := range s.kept.Paths() {
		old, err := s.repo.Objects().Leaf(s.base, name)
		switch {
		case err != nil:
			return err
		case s.protected(name):
			s.hold(name, ReasonProtected)
		case old.IsGitlink():
			s.hold(name, ReasonSubmodule)
		case s.kept[name].IsGitlink():
			s.hold(name, ReasonNestedRepository)
		}
	}
	for _, reason := range slices.Collect(maps.Values(s.held)) {
		if reason == ReasonSubmodule || reason == ReasonNestedRepository {
			s.hold(git.ModulesFile, ReasonDependent)
		}
	}
	return nil
}

func (s *screening) holdBySize() error {
	sizes := map[string]int64{}
	for name, file := range s.kept {
		if !file.IsBlob() {
			continue
		}
		size, err := s.repo.Size(file)
		if err != nil {
			return err
		}
		sizes[name] = size
	}
	names := s.kept.Paths()
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })
	room := cmp.Or(s.rules.MaxSize, DefaultMaxChangeSize)
	for _, name := range names {
		room -= sizes[name]
		if room < 0 {
			s.hold(name, ReasonTooLarge)
		}
	}
	return nil
}

func (s *screening) holdSecrets() error {
	if s.rules.Secret == nil {
		return nil
	}
	for name, file := range s.kept {
		leaks, err := s.leaks(name, file)
		if err != nil {
			return err
		}
		if leaks {
			s.hold(name, ReasonSecret)
		}
	}
	return nil
}

// leaks reports whether a file publishes a secret that the base does not already show there.
func (s *screening) leaks(name string, file git.Node) (bool, error) {
	old, err := s.repo.Objects().Leaf(s.base, name)
	if err != nil || !file.IsBlob() {
		return false, err
	}
	if !old.Exists() && s.secret([]byte(name)) {
		return true, nil
	}
	if suspect, err := s.anyPartIsSecret(file); err != nil || !suspect {
		return false, err
	}
	content, err := s.content(file)
	if err != nil || !s.secret(content) {
		return false, err
	}
	before, err := s.content(old)
	if err != nil || !s.secret(before) {
		return true, err
	}
	return s.secret(newLines(before, content)), nil
}

// anyPartIsSecret looks at a file in overlapping parts, so that a large one takes little memory.
func (s *screening) anyPartIsSecret(file git.Node) (bool, error) {
	content, err := s.repo.Content(file)
	if err != nil {
		return false, err
	}
	defer content.Close()
	for s.part.Reset(); ; s.part.Next(s.part.Len() - partOverlap) {
		_, err := io.CopyN(&s.part, content, partSize)
		switch {
		case s.secret(s.part.Bytes()):
			return true, nil
		case errors.Is(err, io.EOF):
			return false, nil
		case err != nil:
			return false, err
		}
	}
}

func (s *screening) content(file git.Node) ([]byte, error) {
	content, err := s.repo.Content(file)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

func newLines(before, after []byte) (added []byte) {
	known := map[string]bool{}
	for line := range bytes.Lines(before) {
		known[string(line)] = true
	}
	for line := range bytes.Lines(after) {
		if !known[string(line)] {
			added = append(added, line...)
		}
	}
	return added
}

// holdDependents holds the other half of a rename, and a file that would take
// the place of a held-back folder, or the reverse.
func (s *screening) holdDependents() error {
	for before := 0; len(s.held) > before; {
		before = len(s.held)
		for _, file := range s.files {
			if file.Status == git.Renamed && (s.held[file.Path] != "" || s.held[file.OldPath] != "") {
				s.hold(file.Path, ReasonDependent)
				s.hold(file.OldPath, ReasonDependent)
			}
		}
		staying := map[string]bool{}
		for name := range s.held {
			old, err := s.repo.Objects().Leaf(s.base, name)
			if err != nil {
				return err
			}
			staying[name] = old.Exists()
		}
		s.holdOverlapping(staying)
	}
	return nil
}

func (s *screening) holdOverlapping(staying map[string]bool) {
	for name, stays := range staying {
		for _, dir := range git.ParentDirs(name) {
			if stays {
				s.hold(dir, ReasonDependent)
			}
		}
	}
	for name := range s.kept {
		if slices.ContainsFunc(git.ParentDirs(name), func(dir string) bool { return staying[dir] }) {
			s.hold(name, ReasonDependent)
		}
	}
}
