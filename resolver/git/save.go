package git

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// Entry is a changed path with its new content, as GitHub's tree API takes it.
type Entry struct {
	Path string
	Mode Mode   // empty for a deleted path
	ID   string // of the blob, or of a submodule's commit
	// Content is the blob: a link's target, an LFS file's pointer, nothing for a submodule.
	Content []byte
}

// Entries lists a change path by path, for a commit that is made through the
// API. Call UploadLFS before making it, and Push to move a branch to it.
func (r *Repository) Entries(change Change) ([]Entry, error) {
	_, changes, err := r.EditsOf(change)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, 0, len(changes))
	for _, name := range changes.Paths() {
		entry, file := Entry{Path: name}, changes[name]
		if file.Exists() {
			entry.Mode, entry.ID = Mode(fmt.Sprintf("%o", uint32(file.Mode))), file.ID.String()
		}
		if file.IsBlob() {
			entry.Content, err = r.objects.Blob(file.ID)
			if err != nil {
				return nil, err
			}
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

const savedVersion = 1

type savedChange struct {
	Version    int
	Base, Tree string
	Entries    []Entry
	LFS        map[string][]byte
}

// Save returns all that [Repository.Restore] needs besides the change's base.
// It holds the files' content, so screen the change for secrets first.
func (r *Repository) Save(change Change) ([]byte, error) {
	entries, err := r.Entries(change)
	if err != nil {
		return nil, err
	}
	saved := savedChange{savedVersion, change.Base, change.Tree, entries, map[string][]byte{}}
	for _, entry := range entries {
		if p, ok := parsePointer(entry.Content); ok && r.hasLFS(p) {
			saved.LFS[p.OID], err = os.ReadFile(r.lfsPath(p))
			if err != nil {
				return nil, err
			}
		}
	}
	var data bytes.Buffer
	err = gob.NewEncoder(&data).Encode(saved)
	return data.Bytes(), err
}

// Restore brings back a saved change, in any process. It fetches the base if
// that is a commit; a base that is a merge's tree must be merged again first.
func (r *Repository) Restore(ctx context.Context, data []byte) (Change, error) {
	var saved savedChange
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&saved); err != nil {
		return Change{}, fmt.Errorf("the saved change is damaged: %w", err)
	}
	if saved.Version != savedVersion {
		return Change{}, fmt.Errorf("the change was saved in format %d, and this version reads %d",
			saved.Version, savedVersion)
	}
	if err := r.fetchIfAbsent(ctx, saved.Base); err != nil {
		return Change{}, fmt.Errorf("get the base of the saved change: %w", err)
	}
	for id, content := range saved.LFS {
		if err := r.StoreLFS(id, int64(len(content)), bytes.NewReader(content)); err != nil {
			return Change{}, err
		}
	}
	changes := Edits{}
	for _, entry := range saved.Entries {
		file, err := r.storeEntry(entry)
		if err != nil {
			return Change{}, err
		}
		changes[entry.Path] = file
	}
	change, err := r.WriteChange(ctx, saved.Base, changes)
	if err == nil && change.Tree != saved.Tree {
		return Change{}, fmt.Errorf("the saved change is damaged: it gives tree %s, not %s", change.Tree, saved.Tree)
	}
	return change, err
}

func (r *Repository) storeEntry(entry Entry) (Node, error) {
	mode, isBlob := BlobMode(entry.Mode)
	switch {
	case !ValidPath(entry.Path):
		return Node{}, fmt.Errorf("the saved change is damaged: it has the path %.200q", entry.Path)
	case isBlob:
		id, err := r.objects.WriteBlob(entry.Content)
		return Node{mode, id}, err
	case entry.Mode == ModeSubmodule:
		return Node{filemode.Submodule, plumbing.NewHash(entry.ID)}, nil
	}
	return Node{}, nil
}
