package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/server/api"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
)

// record is all that is kept of a conversation besides its log and its files.
type record struct {
	api.Listed
	Agent agentcore.Spec `json:"agent"`
	// SecretNames say what a restart has lost. The values are never kept.
	SecretNames []string `json:"secret_names,omitempty"`
}

// store lays out a server's folder: conversations/ID for what lasts, and
// scratch for what the next start may remove.
type store struct {
	dir  string
	lock *flock.Flock
}

func openStore(dir string) (*store, error) {
	if err := os.MkdirAll(filepath.Join(dir, "conversations"), 0o700); err != nil {
		return nil, err
	}
	s := &store{dir, flock.New(dir, flock.SetFlag(os.O_RDONLY))}
	locked, err := s.lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, fmt.Errorf("another agent server is using %s: stop it, or choose another folder", dir)
	}
	if err := s.emptyScratch(); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *store) emptyScratch() error {
	if err := sandbox.Sweep(s.scratch()); err != nil {
		return err
	}
	if err := sandbox.RemoveAll(s.scratch()); err != nil {
		return err
	}
	return os.MkdirAll(s.scratch(), 0o700)
}

func (s *store) scratch() string             { return filepath.Join(s.dir, "scratch") }
func (s *store) folder(id string) string     { return filepath.Join(s.dir, "conversations", id) }
func (s *store) files(id string) string      { return filepath.Join(s.folder(id), "files") }
func (s *store) logPath(id string) string    { return filepath.Join(s.folder(id), "events.jsonl") }
func (s *store) recordPath(id string) string { return filepath.Join(s.folder(id), "conversation.json") }

func (s *store) records() ([]record, error) {
	entries, err := os.ReadDir(s.folder(""))
	if err != nil {
		return nil, err
	}
	var records []record
	for _, entry := range entries {
		var r record
		data, err := os.ReadFile(s.recordPath(entry.Name()))
		if !entry.IsDir() || errors.Is(err, fs.ErrNotExist) {
			continue // no client was ever told of it
		} else if err == nil {
			err = json.Unmarshal(data, &r)
		}
		if err != nil {
			return nil, fmt.Errorf("%s cannot be read: mend it, or move its folder away: %w",
				s.recordPath(entry.Name()), err)
		}
		r.ID = entry.Name()
		records = append(records, r)
	}
	return records, nil
}

func (s *store) save(r record) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.files(r.ID), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(s.scratch(), "record")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), s.recordPath(r.ID))
}

// remove moves the folder away first, so that a crash leaves no half of it.
func (s *store) remove(id string) error {
	doomed := filepath.Join(s.scratch(), id)
	if err := os.Rename(s.folder(id), doomed); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return sandbox.RemoveAll(doomed)
}

func (s *store) close() error { return s.lock.Unlock() }
