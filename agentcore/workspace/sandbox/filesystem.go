package sandbox

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox/internal/executor"
)

// fileSystem collects a sandbox's mounts.
type fileSystem struct {
	folder string
	mounts []executor.Mount
	err    error
}

// mounts lays out a sandbox for a user, parents before what is mounted in them.
// Covered are further host paths to keep from it.
func (s *shared) mounts(v view, uid, gid int, covered []string) ([]executor.Mount, error) {
	f := &fileSystem{folder: v.folder}
	covered = slices.Concat(covered, s.host.hidden, []string{s.host.home})
	for _, folder := range []string{s.config.ScratchDir, s.config.CacheDir} {
		if folder != "" {
			covered = append(covered, resolve(folder))
		}
	}
	if s.config.Kind == Namespaces {
		f.showSystem()
		f.showToolchains(s.tools.folders, s.host)
		for _, file := range s.tools.credentialFiles() {
			f.cover(resolve(file), standIn(file))
		}
		for _, folder := range s.tools.folders {
			// This hook makes every pip install fail, as pyenv's shims are read-only.
			f.cover(filepath.Join(resolve(folder), "pyenv.d/exec/pip-rehash.bash"), "")
		}
		f.cover("/etc/hosts", "127.0.0.1 localhost "+executor.Hostname+"\n::1 ip6-localhost\n")
	}
	for file, content := range accounts(uid, gid) {
		if s.config.Kind == Docker || exists(file) { // nothing can be added to the host's /etc
			f.replace(file, content)
		}
	}
	f.mounts = append(f.mounts, s.named...)
	if v.git != nil {
		f.mounts = append(f.mounts, v.project)
		f.protectGit(v.git)
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(covered))) {
		f.cover(path, "")
	}
	if v.git == nil {
		f.mounts = append(f.mounts, v.project)
	}
	f.mounts = append(f.mounts, v.beside...)
	f.mounts = append(f.mounts, v.home)
	for _, temp := range v.temporary() {
		f.mounts = append(f.mounts, temp)
		f.err = errors.Join(f.err, makeFolders(temp.Source))
	}
	slices.SortStableFunc(f.mounts, func(a, b executor.Mount) int { return cmp.Compare(len(a.Target), len(b.Target)) })
	return f.mounts, f.err
}

func (f *fileSystem) showSystem() {
	for _, folder := range systemFolders() {
		if link, err := os.Readlink(folder); err == nil {
			f.mounts = append(f.mounts, executor.Mount{Kind: executor.Symlink, Source: link, Target: folder})
		} else if isFolder(folder) {
			f.mounts = append(f.mounts, executor.Mount{Source: folder, Target: folder})
		}
	}
}

// showToolchains shows each folder where it really is and where it was named,
// since scripts hold either path.
func (f *fileSystem) showToolchains(folders []string, h host) {
	var targets, shown []string
	for _, folder := range folders {
		targets = append(targets, folder, resolve(folder))
	}
	slices.Sort(targets)
	for _, target := range targets {
		linkInSystem := withinAny(target, systemFolders()) && resolve(target) != target
		if !withinAny(target, shown) && !h.isSystem(target) && !linkInSystem {
			shown = append(shown, target)
			f.mounts = append(f.mounts, executor.Mount{Source: resolve(target), Target: target})
		}
	}
}

// replace shows a read-only file with the given content at target.
func (f *fileSystem) replace(target, content string) {
	source := filepath.Join(f.folder, strconv.Itoa(len(f.mounts))+"-"+filepath.Base(target))
	f.err = errors.Join(f.err, os.WriteFile(source, []byte(content), 0o644))
	f.mounts = append(f.mounts, executor.Mount{Source: source, Target: target})
}

// cover hides a host path wherever the mounts so far would show it. A file
// gets the given content instead.
func (f *fileSystem) cover(path, content string) {
	for _, m := range f.mounts {
		if m.Kind != executor.Bind || path == m.Source || !within(path, m.Source) || !exists(path) {
			continue
		}
		target := filepath.Join(m.Target, path[len(m.Source):])
		if f.covered(target, m) {
			continue
		}
		if m.Writable {
			f.pinParents(target, m.Target)
		}
		if isFolder(path) {
			f.mounts = append(f.mounts, executor.Mount{Kind: executor.Empty, Target: target})
		} else {
			f.replace(target, content)
		}
	}
}

// covered reports whether another mount lies between outer and target.
func (f *fileSystem) covered(target string, outer executor.Mount) bool {
	return slices.ContainsFunc(f.mounts, func(m executor.Mount) bool {
		return within(target, m.Target) && m.Target != outer.Target && within(m.Target, outer.Target)
	})
}

func (f *fileSystem) protectGit(g *gitGuard) {
	for _, folder := range g.around {
		f.mounts = append(f.mounts, executor.Mount{Source: folder, Target: folder})
	}
	for _, folder := range g.writable[1:] {
		f.mounts = append(f.mounts, writable(folder, folder))
	}
	var done []string
	for _, path := range slices.Sorted(slices.Values(g.readOnly)) {
		cleaned := g.cleaned[path]
		if slices.Contains(done, path) || (withinAny(path, done) && cleaned == "") {
			continue
		}
		for _, root := range g.writable {
			if !withinAny(path, done) {
				f.pinParents(path, root)
			}
		}
		done = append(done, path)
		if cleaned != "" {
			f.replace(path, cleaned)
		} else {
			f.mounts = append(f.mounts, executor.Mount{Source: path, Target: path})
		}
	}
}

// pinParents makes mount points of the folders between root and path. A mount
// point cannot be renamed, so neither can path be moved aside and replaced.
func (f *fileSystem) pinParents(path, root string) {
	for folder := filepath.Dir(path); folder != root && within(folder, root); folder = filepath.Dir(folder) {
		if !slices.ContainsFunc(f.mounts, func(m executor.Mount) bool { return m.Target == folder }) {
			f.mounts = append(f.mounts, writable(folder, folder))
		}
	}
}
