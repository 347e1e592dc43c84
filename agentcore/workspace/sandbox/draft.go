package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/egress"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox/internal/executor"
)

// Draft is a folder that keeps a sandbox's changes to a project until they are
// applied, and then a backup of what they replaced. It outlives the process.
// One process at a time may use it.
type Draft string

// What a Draft holds. Below files and indexes, everything has its full path on the host.
func (d Draft) pending() string    { return filepath.Join(resolve(string(d)), "draft") }
func (d Draft) originFile() string { return filepath.Join(d.pending(), "origin") }
func (d Draft) files() string      { return filepath.Join(d.pending(), "files") }
func (d Draft) indexes() string    { return filepath.Join(d.pending(), "indexes") }

// origin is what Apply needs to know about the start of a sandbox.
type origin struct {
	Project string
	Started time.Time // by the file system's clock
	// Folders are what the sandbox can change: the project, and its git folder if that is elsewhere.
	Folders []string
	// Protected is what the user's git runs or is configured by. Hidden is absent in the sandbox.
	Protected, Hidden []string
	// Copied lists the files of a copy as they were made. An overlay has none.
	Copied map[string]stamp
}

// Open starts a sandbox that shows config.Dir and cannot change it: what it
// writes stays in the draft until Apply. If Dir is a tracked subfolder of a
// repository, the rest of that is read-only. The home folder is refused.
//
// Under None the workspace's Root is a copy at another path. The workspace
// also has the method Refused() []egress.Refusal.
func (d Draft) Open(ctx context.Context, config Config) (workspace.Workspace, error) {
	if exists(d.originFile()) {
		return nil, fmt.Errorf("%s holds changes that have not been applied", d)
	}
	config.Hide = append(slices.Clip(config.Hide), string(d))
	s, err := newShared(config)
	if err != nil {
		return nil, err
	}
	w := &drafting{shared: s, draft: d}
	w.onClose(s.close)
	w.onClose(sweepMeanwhile(s.config.ScratchDir))
	if err := w.start(ctx); err != nil {
		return nil, errors.Join(err, w.Close(), d.discard())
	}
	return w, nil
}

// discard removes the origin first, so that nobody takes a half-removed copy for deletions.
func (d Draft) discard() error {
	if err := os.RemoveAll(d.originFile()); err != nil {
		return err
	}
	return RemoveAll(d.pending())
}

// drafting is a sandbox that writes to a Draft.
type drafting struct {
	box
	shared *shared
	draft  Draft
}

func (w *drafting) Refused() []egress.Refusal { return w.shared.proxy.Refused() }

func (w *drafting) start(ctx context.Context) error {
	s := w.shared
	if err := s.checkFolder(); err != nil {
		return err
	}
	if err := s.host.checkProject(s.config.Dir); err != nil {
		return err
	}
	git := findGitFiles(s.config.Dir, s.host)
	if git.err != nil {
		return fmt.Errorf("protecting the files of %s: %w", s.config.Dir, git.err)
	}
	if err := s.adoptGitSettings(ctx); err != nil {
		return err
	}
	folder, err := s.newFolder(&w.box)
	if err != nil {
		return err
	}
	v := view{folder: folder, home: writable(s.home, insideHome)}
	err = executor.ErrOverlay
	suitsOverlay := canCopyUp(s.config.Dir) && !holdsMount(readSmall("/proc/self/mountinfo"), git.shown())
	if s.config.Kind == Namespaces && suitsOverlay {
		err = w.launch(ctx, v, git, w.overlays)
	}
	if errors.Is(err, executor.ErrOverlay) {
		err = w.launch(ctx, v, git, w.copies)
	}
	if err != nil {
		return err
	}
	return startServices(ctx, w, s.config.Start)
}

// canCopyUp reports whether an overlay can copy a folder's files with their
// owner and group. An ordinary user's namespace knows only that user's own.
func canCopyUp(dir string) bool {
	var info syscall.Stat_t
	if os.Geteuid() == 0 || syscall.Stat(dir, &info) != nil {
		return true
	}
	return int(info.Uid) == os.Geteuid() && int(info.Gid) == os.Getegid()
}

// holdsMount reports whether a mountinfo table has a mount below one of the
// folders, such as a container's volume for node_modules. An overlay would show it empty.
func holdsMount(table string, folders []string) bool {
	const mountPointColumn = 4
	for row := range strings.Lines(table) {
		columns := strings.Split(row, " ")
		if len(columns) <= mountPointColumn {
			continue
		}
		point, _ := strconv.Unquote(`"` + columns[mountPointColumn] + `"`) // a space is written \040
		if withinAny(filepath.Dir(point), folders) {
			return true
		}
	}
	return false
}

// A layering makes the mounts that stand in for the host's folders. It returns the files that it copied.
type layering func(context.Context, view, *gitGuard) (view, map[string]stamp, error)

func (w *drafting) launch(ctx context.Context, v view, git *gitGuard, layer layering) error {
	started, err := w.draft.begin(git.indexes)
	if err != nil {
		return fmt.Errorf("making a folder for the sandbox's changes: %w", err)
	}
	v, copied, err := layer(ctx, v, git)
	if err != nil {
		return err
	}
	err = writeRecord(w.draft.originFile(), origin{
		Project:   w.shared.config.Dir,
		Started:   started,
		Folders:   git.writable,
		Protected: git.readOnly,
		Hidden:    w.hidden(git),
		Copied:    copied,
	})
	if err != nil {
		return err
	}
	return w.shared.launch(ctx, &w.box, v)
}

// begin makes the draft empty, notes what git has staged, and returns the time.
func (d Draft) begin(indexes []string) (time.Time, error) {
	if err := d.discard(); err != nil {
		return time.Time{}, err
	}
	if err := os.MkdirAll(d.files(), 0o700); err != nil {
		return time.Time{}, err
	}
	made, err := stampOf(d.files())
	if err != nil {
		return time.Time{}, err
	}
	for _, index := range indexes {
		_ = put(index, filepath.Join(d.indexes(), index), copyFile) // without it, a refresh counts as an edit
	}
	return time.Unix(0, made.Changed), nil
}

// hidden lists the paths within the shown folders that the sandbox must not see.
func (w *drafting) hidden(git *gitGuard) []string {
	s := w.shared
	paths := append(slices.Clone(s.host.hidden), resolve(s.config.ScratchDir))
	return slices.DeleteFunc(paths, func(path string) bool {
		return !git.visible(path) || within(s.config.Dir, path)
	})
}

// shown lists the host's folders that a draft stands in for, the project first.
func (g *gitGuard) shown() []string { return slices.Concat(g.writable, g.around) }
