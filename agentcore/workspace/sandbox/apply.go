package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// Applied says what Apply or Undo did. Its lists have paths from the project's folder.
type Applied struct {
	// Added, Replaced and Deleted are files and links, apart from git's own.
	Added    []string `json:"added,omitempty"`
	Replaced []string `json:"replaced,omitempty"`
	Deleted  []string `json:"deleted,omitempty"`
	// Repositories are the git folders whose refs, index or other state changed.
	Repositories []string `json:"repositories,omitempty"`
	// Backup is a folder with all that was replaced or deleted, as it was.
	Backup string `json:"backup,omitempty"`

	// Skipped are the changes that were not made. What they would have written is in the folder Unapplied.
	Skipped   []Skipped `json:"skipped,omitempty"`
	Unapplied string    `json:"unapplied,omitempty"`
}

// Skipped is a change that was not made.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Apply makes the changes of a closed or killed sandbox in its project, and
// keeps a backup of all that it replaces or deletes. It skips what was changed
// there meanwhile, what was hidden, and git's hooks and configuration. If it
// is cut short, another call does the rest.
func (d Draft) Apply() (Applied, error) {
	o, err := readRecord[origin](d.originFile())
	if errors.Is(err, fs.ErrNotExist) {
		return Applied{}, nil
	} else if err != nil {
		return Applied{}, err
	}
	changes, err := d.changes(o)
	if err != nil {
		return Applied{}, err
	}
	edited := func(path string) bool {
		if staged, ok := digestOfIndex(filepath.Join(d.indexes(), path)); ok {
			return staged != digest(path)
		}
		now, err := stampOf(path)
		return err == nil && now.Changed > o.Started.UnixNano()
	}
	applied, err := o.execute(o.plan(changes, edited), d.unused("applied"))
	if err != nil {
		return applied, err
	}
	return applied, d.discard()
}

// Undo takes back every Apply, the latest first, by the same rules.
func (d Draft) Undo() ([]Applied, error) {
	var all []Applied
	for _, folder := range slices.Backward(d.numbered("applied")) {
		j, err := readRecord[journal](filepath.Join(folder, journalFile))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return all, err
		}
		edited := func(path string) bool { return digest(path) != j.Written[path] }
		applied, err := j.Origin.execute(j.Origin.plan(j.inverse(folder), edited), d.unused("undone"))
		all = append(all, applied)
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

func (d Draft) numbered(name string) (folders []string) {
	for {
		next := filepath.Join(resolve(string(d)), name+"-"+strconv.Itoa(len(folders)+1))
		if !exists(next) {
			return folders
		}
		folders = append(folders, next)
	}
}

func (d Draft) unused(name string) string {
	return filepath.Join(resolve(string(d)), name+"-"+strconv.Itoa(len(d.numbered(name))+1))
}

// What the folder of one Apply or Undo holds. Files have their full path on the host below it.
const (
	journalFile     = "journal"
	backupFolder    = "backup"
	unappliedFolder = "unapplied"
)

// journal is written before the first change is made.
type journal struct {
	Origin  origin
	Written map[string]string // the digest that each path is to get
	Added   map[string]bool
}

// inverse lists the changes that restore the backup in folder.
func (j journal) inverse(folder string) (changes []change) {
	for path := range j.Written {
		if backup := filepath.Join(folder, backupFolder, path); j.Added[path] {
			changes = append(changes, change{path: path})
		} else if exists(backup) {
			changes = append(changes, change{path: path, source: backup})
		}
	}
	return changes
}

// execute carries out a plan, and keeps its journal and backup in folder.
func (o origin) execute(steps []step, folder string) (Applied, error) {
	if len(steps) == 0 {
		return Applied{}, nil
	}
	if err := o.writeJournal(steps, folder); err != nil {
		return Applied{}, err
	}
	backup, unapplied := filepath.Join(folder, backupFolder), filepath.Join(folder, unappliedFolder)
	for i, s := range steps {
		if s.skipped == "" {
			if err := s.perform(backup); err != nil {
				steps[i].skipped = err.Error()
			}
		}
		if steps[i].skipped == "" || s.source == "" {
			continue
		}
		if err := put(s.source, filepath.Join(unapplied, s.path), linkOrCopy); err != nil {
			return o.summarize(steps[:i], folder), fmt.Errorf("keeping the change to %s: %w", s.path, err)
		}
	}
	return o.summarize(steps, folder), nil
}

func (o origin) writeJournal(steps []step, folder string) error {
	o.Copied = nil
	j := journal{Origin: o, Written: map[string]string{}, Added: map[string]bool{}}
	for _, s := range steps {
		if s.skipped == "" {
			j.Written[s.path] = s.digest
			j.Added[s.path] = s.old == absent
		}
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return writeRecord(filepath.Join(folder, journalFile), j)
}

// perform changes one path of the host, after making its backup.
func (s step) perform(backup string) error {
	if throughLink(s.path) {
		return errors.New("a link has taken the place of its folder")
	}
	if kindOf(s.path) != absent {
		if err := put(s.path, filepath.Join(backup, s.path), linkOrCopy); err != nil {
			return fmt.Errorf("making a backup: %w", err)
		}
	}
	if s.new == absent && s.old == directory {
		_ = os.Remove(s.path) // it stays with whatever is kept in it
		return nil
	}
	if s.new == absent || s.new == directory || s.old == directory {
		if err := os.Remove(s.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if s.new == absent {
		return nil
	}
	if err := put(s.source, s.path, copyFile); err != nil {
		return err
	}
	giveOwnerOf(filepath.Dir(s.path), s.path)
	return nil
}

func (o origin) summarize(steps []step, folder string) Applied {
	var a Applied
	relative := func(path string) string {
		name, _ := filepath.Rel(o.Project, path) // both are absolute
		return name
	}
	isFile := func(kind entryKind) bool { return kind == regular || kind == symlink }
	named := map[Skipped]bool{}
	for _, s := range steps {
		switch {
		case s.skipped != "":
			skipped := Skipped{relative(s.subject), s.skipped}
			if !named[skipped] && (isFile(s.old) || isFile(s.new)) {
				named[skipped] = true
				a.Skipped = append(a.Skipped, skipped)
			}
		case s.gitDir != "":
			if !s.object && !slices.Contains(a.Repositories, relative(s.gitDir)) {
				a.Repositories = append(a.Repositories, relative(s.gitDir))
			}
		case isFile(s.old) && isFile(s.new):
			a.Replaced = append(a.Replaced, relative(s.path))
		case isFile(s.old):
			a.Deleted = append(a.Deleted, relative(s.path))
		case isFile(s.new):
			a.Added = append(a.Added, relative(s.path))
		}
	}
	slices.Sort(a.Deleted)
	a.Backup = o.projectIn(filepath.Join(folder, backupFolder))
	a.Unapplied = o.projectIn(filepath.Join(folder, unappliedFolder))
	return a
}

// projectIn returns the project's place in a folder of full paths, or else that folder, if it exists.
func (o origin) projectIn(folder string) string {
	for _, path := range []string{filepath.Join(folder, o.Project), folder} {
		if exists(path) {
			return path
		}
	}
	return ""
}
