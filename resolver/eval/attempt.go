package eval

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/state"
)

// attempt is the folder that remembers an instance's run, and the agent's files,
// until its prediction is written. It is that run's attempt.Checkpoint.
type attempt string

func attemptAt(folder state.Folder, output *Predictions, instance Instance) attempt {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", output.file.Name(), output.model, instance))
	return attempt(filepath.Join(folder.Path(), "eval", fmt.Sprintf("%x", key[:12])))
}

// runID returns the id of the interrupted run, or else of a new one.
func (a attempt) runID(instance Instance) (string, error) {
	if id, err := a.read("run"); err != nil || id != nil {
		return string(id), err
	}
	id := state.NewRunID() + "-" + instance.ID
	return id, a.write("run", strings.NewReader(id))
}

func (a attempt) Save(_ context.Context, number int, change io.ReadSeeker) error {
	return a.write(changeFile(number), change)
}

func (a attempt) Load(_ context.Context, number int) ([]byte, error) {
	return a.read(changeFile(number))
}

func changeFile(number int) string {
	if number == 0 {
		return "change"
	}
	return fmt.Sprint("change-", number)
}

func (a attempt) forget() error { return os.RemoveAll(string(a)) }

func (a attempt) read(name string) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(string(a), name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func (a attempt) write(name string, data io.Reader) error {
	return state.WriteFile(filepath.Join(string(a), name), data)
}
