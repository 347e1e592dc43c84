package sandbox

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// Why a change is skipped.
const (
	skipEdited    = "it was changed in the folder meanwhile"
	skipHidden    = "it is hidden from the sandbox"
	skipProtected = "git's hooks and configuration are never changed"
	skipRemoval   = "a repository is never deleted"
)

// change makes a path of the host like source, or deletes it if there is none.
type change struct{ path, source string }

// step is a change that makes a difference.
type step struct {
	change
	old, new entryKind
	digest   string // of the source
	gitDir   string // the git folder that holds the path, if any
	object   bool   // it is one of git's objects

	skipped string // the reason, if it must not be made
	subject string // what to name then: the path, or a folder that is skipped as a whole
}

// plan decides which changes to make, and in what order.
func (o origin) plan(changes []change, edited func(path string) bool) []step {
	var steps []step
	// The refs and the index of a repository make sense only together.
	skippedRepositories := map[string]string{}
	for _, c := range changes {
		s := o.describe(c)
		if !o.matters(s) {
			continue
		}
		s.skipped, s.subject = o.judge(s, edited)
		if s.gitDir != "" && (s.skipped == skipEdited || s.skipped == skipRemoval) {
			skippedRepositories[s.gitDir] = s.skipped
		}
		steps = append(steps, s)
	}
	for i, s := range steps {
		if reason := skippedRepositories[s.gitDir]; reason != "" && !s.object {
			steps[i].skipped, steps[i].subject = reason, s.gitDir
		}
	}
	slices.SortFunc(steps, inOrder)
	return steps
}

func (o origin) describe(c change) step {
	s := step{change: c, old: kindOnHost(c.path), new: kindOf(c.source), digest: digest(c.source)}
	s.gitDir = gitDirOf(c.path, o.Project, o.Folders[1:])
	s.object = s.gitDir != "" && isGitObject(c.path[len(s.gitDir):])
	return s
}

// matters is false for a change that has no effect, or that nobody meant.
func (o origin) matters(s step) bool {
	switch {
	case s.new == absent && withinAny(s.path, o.Hidden):
		return false
	case s.object: // the user's own refs may need what the sandbox has pruned
		return s.old == absent && s.new != absent
	case s.gitDir != "" && strings.HasSuffix(s.path, ".lock"): // of a git that was killed
		return false
	}
	return s.old != s.new || (s.old != absent && digest(s.path) != s.digest)
}

// judge returns the reason to skip a step, if there is one, and the path that it is about.
func (o origin) judge(s step, edited func(path string) bool) (reason, subject string) {
	// A link in the place of a folder would redirect all that is below it.
	touches := func(kept string) bool {
		kept, path := strings.ToLower(kept), strings.ToLower(s.path) // as some file systems compare them
		return within(path, kept) || (s.new == symlink || s.new == regular) && within(kept, path)
	}
	if slices.ContainsFunc(o.Hidden, touches) {
		return skipHidden, s.path
	}
	if i := slices.IndexFunc(o.Protected, touches); i >= 0 {
		return skipProtected, o.Protected[i]
	}
	if s.gitDir != "" {
		if setting := gitSetting(s.path[len(s.gitDir):]); setting != "" {
			return skipProtected, s.gitDir + setting
		}
		isLink := s.new == symlink || s.path == s.gitDir && s.new == regular
		if isLink {
			return skipProtected, s.path
		}
		if s.new != regular && s.path == filepath.Join(s.gitDir, "HEAD") {
			return skipRemoval, s.path
		}
	}
	if (s.old == regular || s.old == symlink) && edited(s.path) {
		return skipEdited, s.path
	}
	return "", s.path
}

// inOrder empties a folder before it goes and makes one before it is filled.
// The state of a repository comes after the objects that it names.
func inOrder(a, b step) int {
	phase := func(s step) int {
		n := 0
		if s.gitDir != "" && !s.object && (s.old != absent || s.new != directory) {
			n = 2
		}
		if s.new != absent {
			n++
		}
		return n
	}
	switch {
	case phase(a) != phase(b):
		return cmp.Compare(phase(a), phase(b))
	case a.new == absent:
		return cmp.Compare(b.path, a.path)
	}
	return cmp.Compare(a.path, b.path)
}
