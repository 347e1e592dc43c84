package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// scratch is the folder of saved output, kept within a limit.
type scratch struct {
	limit int64

	mu        sync.Mutex
	folder    string
	temporary bool
	closed    bool
	serial    int
	logs      []*logFile // oldest first
	used      int64
}

// logFile is the saved output of one command.
type logFile struct {
	file *os.File
	size int64 // guarded by scratch.mu, like gone
	gone bool  // removed or full: it takes no more
}

// create makes a file with a short name, which a model has to read and type.
// The caller holds s.mu.
func (s *scratch) create() (*os.File, error) {
	if s.closed {
		return nil, ErrClosed
	}
	if s.folder == "" {
		folder, err := os.MkdirTemp("", "out")
		if err != nil {
			return nil, err
		}
		s.folder, s.temporary = folder, true
	}
	// Every time, because a command may have emptied the temporary folder.
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return nil, err
	}
	for {
		s.serial++
		path := filepath.Join(s.folder, fmt.Sprintf("%d.log", s.serial))
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
	}
}

// anonymous returns a file that has no name and so needs no cleaning up.
func (s *scratch) anonymous() (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, err := s.create()
	if err != nil {
		return nil, err
	}
	s.serial--
	os.Remove(file.Name())
	return file, nil
}

func (s *scratch) newLog() (*logFile, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, err := s.create()
	if err != nil {
		return nil, err
	}
	log := &logFile{file: file}
	s.logs = append(s.logs, log)
	return log, nil
}

// append adds data to log as far as the limit and the disk allow.
func (s *scratch) append(log *logFile, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if log.gone {
		return
	}
	for s.used+int64(len(data)) > s.limit && s.logs[0] != log {
		oldest := s.logs[0]
		_ = oldest.file.Truncate(0) // frees the space if it is still open
		os.Remove(oldest.file.Name())
		oldest.gone, s.used, s.logs = true, s.used-oldest.size, s.logs[1:]
	}
	n, err := log.file.Write(data[:max(0, min(int64(len(data)), s.limit-s.used))])
	log.size += int64(n)
	s.used += int64(n)
	log.gone = err != nil || n < len(data)
	if log.gone {
		fmt.Fprintf(log.file, "\n[the rest was not saved: saved output is limited to %d bytes]\n", s.limit)
	}
}

func (s *scratch) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if !s.temporary {
		return nil
	}
	return os.RemoveAll(s.folder)
}
