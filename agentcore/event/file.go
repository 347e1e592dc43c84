package event

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// OpenFile opens or creates the log kept at path, one JSON event a line, for
// this process alone. A last line that a crash tore is dropped.
func OpenFile(path string) (*Log, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, fmt.Errorf("%s: another process is writing this log", path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	store := &fileStore{file: file, lock: lock}
	events, err := store.load()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), store.Close())
	}
	return NewLog(store, events), nil
}

// ReadFile returns the events at path and changes nothing, so it also reads
// the log of a conversation that is running.
func ReadFile(path string) ([]Event, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	events, _, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return events, nil
}

// Path returns the file that the log is kept in, if OpenFile opened it.
func (l *Log) Path() string {
	if store, ok := l.store.(*fileStore); ok {
		return store.file.Name()
	}
	return ""
}

type fileStore struct {
	file *os.File
	lock *flock.Flock
	size int64
}

func (s *fileStore) load() ([]Event, error) {
	data, err := os.ReadFile(s.file.Name())
	if err != nil {
		return nil, err
	}
	events, whole, err := parse(data)
	if err != nil {
		return nil, err
	}
	s.size = int64(whole)
	if whole < len(data) {
		return events, s.file.Truncate(s.size)
	}
	if whole > 0 && data[whole-1] != '\n' {
		return events, s.write([]byte("\n"))
	}
	return events, nil
}

func (s *fileStore) Append(event Event) error {
	line, err := event.MarshalJSON()
	if err != nil {
		return err
	}
	return s.write(append(line, '\n'))
}

func (s *fileStore) write(data []byte) error {
	if _, err := s.file.WriteAt(data, s.size); err != nil {
		// Half a line on a full disk must not end up in the middle of the log.
		return errors.Join(err, s.file.Truncate(s.size))
	}
	s.size += int64(len(data))
	return nil
}

func (s *fileStore) Close() error { return errors.Join(s.file.Close(), s.lock.Unlock()) }

// parse returns the events and the length of the data that holds them.
func parse(data []byte) (events []Event, whole int, err error) {
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if text := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(text) > 0 {
			var event Event
			if err := event.UnmarshalJSON(text); err != nil {
				if isTorn(line) {
					break
				}
				return nil, 0, fmt.Errorf("line %d cannot be read: %w", number, err)
			}
			if event.Seq != len(events) {
				return nil, 0, fmt.Errorf("line %d holds event %d where event %d belongs",
					number, event.Seq, len(events))
			}
			events = append(events, event)
		}
		whole += len(line)
	}
	return events, whole, nil
}

// isTorn recognises the start of one of our own lines without its end, or the
// zeros that a file system leaves after a power cut. Any other text is not
// ours to drop.
func isTorn(line []byte) bool {
	line = bytes.TrimRight(line, "\x00")
	for version := 1; version <= Version; version++ {
		start := fmt.Appendf(nil, `{"v":%d,`, version)
		if bytes.HasPrefix(line, start) || bytes.HasPrefix(start, line) {
			return !bytes.HasSuffix(line, []byte("\n"))
		}
	}
	return false
}
