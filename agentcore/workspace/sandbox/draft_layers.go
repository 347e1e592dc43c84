package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox/internal/executor"
)

// overlays puts the draft over the host's folders. Between them lies a mask,
// which removes what is hidden and the tokens in git's configuration.
func (w *drafting) overlays(_ context.Context, v view, git *gitGuard) (view, map[string]stamp, error) {
	mask := filepath.Join(v.folder, "mask")
	if err := writeWhiteouts(mask, w.hidden(git)); err != nil {
		return v, nil, fmt.Errorf("%w: %w", executor.ErrOverlay, err)
	}
	if err := writeBelow(mask, git.cleaned); err != nil {
		return v, nil, err
	}
	var mounts []executor.Mount
	for i, folder := range git.shown() {
		work := filepath.Join(w.draft.pending(), "work", strconv.Itoa(i))
		mount := overlay(filepath.Join(w.draft.files(), folder), folder, work, filepath.Join(mask, folder), folder)
		if slices.Contains(git.around, folder) {
			mount.Source, mount.Writable = work+"-unused", false
		}
		if err := makeFolders(mount.Source, mount.Work, mount.Lower[0]); err != nil {
			return v, nil, err
		}
		mounts = append(mounts, mount)
	}
	v.project, v.beside = mounts[0], mounts[1:]
	v.owned = append(git.shown(), w.draft.pending())
	return v.forSubfolder(git), nil, nil
}

// writeWhiteouts makes the devices by which an overlay knows that a path is deleted.
func writeWhiteouts(layer string, paths []string) error {
	var done []string
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if withinAny(path, done) || !exists(filepath.Dir(path)) {
			continue
		}
		if err := makeFolders(filepath.Join(layer, filepath.Dir(path))); err != nil {
			return err
		}
		if err := unix.Mknod(filepath.Join(layer, path), unix.S_IFCHR, 0); err != nil {
			return err
		}
		done = append(done, path)
	}
	return nil
}

// copies is for where there is no overlay.
func (w *drafting) copies(ctx context.Context, v view, git *gitGuard) (view, map[string]stamp, error) {
	files := w.draft.files()
	var mounts []executor.Mount
	for _, folder := range git.shown() {
		mount := writable(filepath.Join(files, folder), folder)
		mount.Writable = !slices.Contains(git.around, folder)
		if err := copyProject(ctx, folder, files, w.hidden(git)); err != nil {
			return v, nil, fmt.Errorf("copying %s for the sandbox: %w", folder, err)
		}
		mounts = append(mounts, mount)
		v.owned = append(v.owned, mount.Source)
	}
	if err := writeBelow(files, git.cleaned); err != nil {
		return v, nil, err
	}
	if w.shared.config.Kind == None {
		v.env = []string{"GIT_CEILING_DIRECTORIES=" + files}
		if err := writeBelow(files, gitLinksInto(files, git.shown())); err != nil {
			return v, nil, err
		}
	} else {
		v = v.forSubfolder(git)
	}
	v.project, v.beside = mounts[0], mounts[1:]
	copied, err := stampAll(files, git.writable)
	return v, copied, err
}

// gitLinksInto returns .git files that lead to the copies of their git folders, and not to the user's own.
func gitLinksInto(copies string, workTrees []string) map[string]string {
	links := map[string]string{}
	for _, workTree := range workTrees {
		if dotGit := filepath.Join(workTree, ".git"); readSmall(dotGit) != "" {
			links[dotGit] = "gitdir: " + filepath.Join(copies, findGitDir(workTree)) + "\n"
		}
	}
	return links
}

// copyProject copies a folder that is in use to its full path below root. What
// goes away meanwhile, or is closed to this user, is left out.
func copyProject(ctx context.Context, folder, root string, hidden []string) error {
	if err := makeFolders(filepath.Join(root, filepath.Dir(folder))); err != nil {
		return err
	}
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		target := filepath.Join(root, path)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
		case !withinAny(path, hidden):
			err = copyEntry(path, target, copyFile)
			giveOwnerOf(path, target)
		case entry.IsDir():
			return fs.SkipDir
		}
		// A subfolder is copied before the repository around it.
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrExist) {
			return nil
		}
		return err
	})
}

// stamp differs once a file has been changed or replaced.
type stamp struct {
	Inode                   uint64
	Size, Modified, Changed int64
}

func stampOf(path string) (stamp, error) {
	var info unix.Stat_t
	if err := unix.Lstat(path, &info); err != nil {
		return stamp{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	return stamp{info.Ino, info.Size, info.Mtim.Nano(), info.Ctim.Nano()}, nil
}

// stampAll lists all that a layer holds of the folders, by its path on the host.
// It opens what a program in the sandbox has closed to its own user.
func stampAll(layer string, folders []string) (map[string]stamp, error) {
	stamps := map[string]stamp{}
	visit := func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && unix.Access(path, unix.R_OK|unix.X_OK) != nil {
			_ = os.Chmod(path, 0o700) // or else reading it fails next
		} else if entry.Type().IsRegular() && unix.Access(path, unix.R_OK) != nil {
			_ = os.Chmod(path, 0o600)
		}
		stamps[path[len(layer):]], err = stampOf(path)
		return err
	}
	for _, folder := range folders {
		// Under None, a program can remove the folder itself.
		if err := filepath.WalkDir(filepath.Join(layer, folder), visit); err != nil && exists(layer, folder) {
			return nil, err
		}
	}
	return stamps, nil
}

// changes lists what a closed sandbox may have changed.
func (d Draft) changes(o origin) ([]change, error) {
	layer := d.files()
	now, err := stampAll(layer, o.Folders)
	if err != nil {
		return nil, err
	}
	var changes []change
	before := o.Copied
	if before == nil {
		before = coveredBy(layer, now)
	}
	for path := range before {
		if _, kept := now[path]; !kept {
			changes = append(changes, change{path: path})
		}
	}
	for path, current := range now {
		source := filepath.Join(layer, path)
		switch {
		case current == before[path]:
		case kindOf(source) == absent: // a whiteout, a socket or a pipe
			changes = append(changes, change{path: path})
		default:
			changes = append(changes, change{path: path, source: source})
		}
	}
	return changes, nil
}

// coveredBy lists the contents of the host's folders that an overlay's upper layer deletes or replaces.
func coveredBy(layer string, upper map[string]stamp) map[string]stamp {
	covered := map[string]stamp{}
	for path := range upper {
		source := filepath.Join(layer, path)
		if (kindOf(source) == directory && !isOpaque(source)) || kindOnHost(path) != directory {
			continue
		}
		_ = filepath.WalkDir(path, func(below string, _ fs.DirEntry, _ error) error { // what is unreadable stays
			covered[below] = stamp{}
			return nil
		})
	}
	return covered
}
