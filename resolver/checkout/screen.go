package checkout

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

// DefaultMaxChangeSize is the size limit of [Rules] that name none.
const DefaultMaxChangeSize = 100 << 20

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

// Screen returns a change without the files that break the rules, and names
// those. Changed submodules and links that leave the tree are always held
// back. So is the other half of a rename, so that no file is lost.
func (r *Repository) Screen(ctx context.Context, change Change, rules Rules) (Change, []Omission, error) {
	base, kept, err := r.editsOf(change)
	if err != nil {
		return Change{}, nil, err
	}
	s := &screening{repo: r, rules: rules, base: base, kept: kept, held: omissions{}, files: change.Files}
	if s.baseLinks, err = r.objects.resolveLinks(base); err != nil {
		return Change{}, nil, err
	}
	for _, step := range []func() error{s.holdByPath, s.holdBySize, s.holdSecrets, s.holdLinks} {
		if err := cmp.Or(step(), s.holdDependents()); err != nil {
			return Change{}, nil, err
		}
	}
	if len(s.held) == 0 {
		return change, nil, nil
	}
	tree, err := r.objects.edit(base, s.kept)
	if err != nil {
		return Change{}, nil, err
	}
	held := s.held.list()
	for i := range held {
		if s.secret([]byte(held[i].Path)) {
			held[i].Path = hiddenName
		}
	}
	screened, err := r.Compare(ctx, change.Base, tree.String())
	return screened, held, err
}

type screening struct {
	repo      *Repository
	rules     Rules
	base      plumbing.Hash
	baseLinks map[string]resolution
	files     []FileChange
	kept      edits
	held      omissions
}

func (s *screening) hold(name string, reason Reason) {
	if _, kept := s.kept[name]; kept {
		delete(s.kept, name)
		s.held[name] = reason
	}
}

func (s *screening) secret(data []byte) bool { return s.rules.Secret != nil && s.rules.Secret(data) }

func (s *screening) holdByPath() error {
	for _, name := range s.kept.paths() {
		old, err := s.repo.objects.leaf(s.base, name)
		switch {
		case err != nil:
			return err
		case s.protected(name):
			s.hold(name, ReasonProtected)
		case old.isGitlink():
			s.hold(name, ReasonSubmodule)
		case s.kept[name].isGitlink():
			s.hold(name, ReasonNestedRepository)
		}
	}
	for _, reason := range slices.Collect(maps.Values(s.held)) {
		if reason == ReasonSubmodule || reason == ReasonNestedRepository {
			s.hold(modulesFile, ReasonDependent)
		}
	}
	return nil
}

func (s *screening) holdBySize() error {
	sizes := map[string]int64{}
	for name, file := range s.kept {
		if !file.isBlob() {
			continue
		}
		p, isPointer, err := s.repo.objects.pointerIn(file)
		if err != nil {
			return err
		}
		if isPointer && s.repo.hasLFS(p) {
			sizes[name] = p.Size
		} else if sizes[name], err = s.repo.objects.size(file.id); err != nil {
			return err
		}
	}
	names := s.kept.paths()
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })
	room := cmp.Or(s.rules.MaxSize, DefaultMaxChangeSize)
	for _, name := range names {
		if room -= sizes[name]; room < 0 {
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
func (s *screening) leaks(name string, file node) (bool, error) {
	old, err := s.repo.objects.leaf(s.base, name)
	if err != nil || !file.isBlob() {
		return false, err
	}
	if !old.exists() && s.secret([]byte(name)) {
		return true, nil
	}
	content, err := s.repo.content(file)
	if err != nil || !s.secret(content) {
		return false, err
	}
	before, err := s.repo.content(old)
	if err != nil || !s.secret(before) {
		return true, err
	}
	return s.secret(newLines(before, content)), nil
}

// content returns a file's blob, followed by its LFS object if that is here.
func (r *Repository) content(file node) ([]byte, error) {
	if !file.isBlob() {
		return nil, nil
	}
	blob, err := r.objects.blob(file.id)
	if err != nil {
		return blob, err
	}
	if p, ok := parsePointer(blob); ok && r.hasLFS(p) {
		object, err := os.ReadFile(r.lfsPath(p))
		return append(blob, object...), err
	}
	return blob, nil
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
			if file.Status == Renamed && (s.held[file.Path] != "" || s.held[file.OldPath] != "") {
				s.hold(file.Path, ReasonDependent)
				s.hold(file.OldPath, ReasonDependent)
			}
		}
		staying := map[string]bool{}
		for name := range s.held {
			old, err := s.repo.objects.leaf(s.base, name)
			if err != nil {
				return err
			}
			staying[name] = old.exists()
		}
		s.holdOverlapping(staying)
	}
	return nil
}

func (s *screening) holdOverlapping(staying map[string]bool) {
	for name, stays := range staying {
		for _, dir := range parents(name) {
			if stays {
				s.hold(dir, ReasonDependent)
			}
		}
	}
	for name := range s.kept {
		if slices.ContainsFunc(parents(name), func(dir string) bool { return staying[dir] }) {
			s.hold(name, ReasonDependent)
		}
	}
}
