package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// Prediction is one line of the result. SWE-bench reads the first three fields.
type Prediction struct {
	ID    string `json:"instance_id"`
	Model string `json:"model_name_or_path"`
	Patch string `json:"model_patch"`

	Outcome record.Kind   `json:"outcome"`
	Proof   proof.Verdict `json:"proof,omitempty"`
	Reason  string        `json:"reason,omitempty"`
	Steps   int           `json:"steps"`
	Cost    float64       `json:"cost"`
	// Run is what `resolver log` takes.
	Run string `json:"run"`
}

// Predictions is the file of results, which only this process writes.
type Predictions struct {
	model string
	file  *os.File
	lock  *flock.Flock

	mu   sync.Mutex
	done map[string]Prediction
}

// OpenPredictions creates the file, or takes up what the same model has left in it.
func OpenPredictions(path, model string) (*Predictions, error) {
	if filepath.Ext(path) != ".jsonl" {
		return nil, fmt.Errorf("%s: SWE-bench reads predictions as lines only from a name that ends in .jsonl", path)
	}
	path, err := filepath.Abs(path)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	p := &Predictions{model: model, file: file, lock: flock.New(path), done: map[string]Prediction{}}
	if err := p.load(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), p.Close())
	}
	return p, nil
}

func (p *Predictions) load() error {
	locked, err := p.lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		return errors.New("another evaluation is writing it")
	}
	data, err := io.ReadAll(p.file)
	if err != nil {
		return err
	}
	whole, err := p.parse(data)
	if err != nil || bytes.Equal(whole, data) {
		return err
	}
	// An editor's byte order mark or blank line would stop SWE-bench's reader.
	if !bytes.HasPrefix(data, whole) {
		if err := os.WriteFile(p.file.Name()+".bak", data, 0o644); err != nil {
			return err
		}
		if err := p.file.Truncate(0); err != nil {
			return err
		}
		if err := p.write(whole); err != nil {
			return err
		}
		return os.Remove(p.file.Name() + ".bak")
	}
	return p.file.Truncate(int64(len(whole)))
}

// parse takes in the predictions, and returns their lines without one that a crash tore.
func (p *Predictions) parse(data []byte) (whole []byte, err error) {
	number := 0
	for raw := range bytes.Lines([]byte(text.Decode(data))) {
		number++
		line := bytes.TrimSpace(raw)
		var prediction Prediction
		switch err := json.Unmarshal(line, &prediction); {
		case len(line) == 0, err != nil && torn(raw):
			continue
		case err != nil || prediction.ID == "" || prediction.Model == "":
			return nil, fmt.Errorf("line %d is no prediction: name another output", number)
		case prediction.Model != p.model:
			const mismatch = "it holds predictions of %s, and the model is %s: name another output"
			return nil, fmt.Errorf(mismatch, prediction.Model, p.model)
		}
		p.done[prediction.ID] = prediction
		whole = append(append(whole, line...), '\n')
	}
	return whole, nil
}

// torn reports whether a last line is the start of what add writes.
func torn(line []byte) bool {
	start := []byte(`{"instance_id":"`)
	return !bytes.HasSuffix(line, []byte("\n")) && (bytes.HasPrefix(line, start) || bytes.HasPrefix(start, line))
}

// Get returns the prediction for an instance, if there is one.
func (p *Predictions) Get(id string) (Prediction, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	prediction, ok := p.done[id]
	return prediction, ok
}

func (p *Predictions) add(prediction Prediction) error {
	line, err := json.Marshal(prediction)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.write(append(line, '\n')); err != nil {
		return err
	}
	p.done[prediction.ID] = prediction
	return nil
}

func (p *Predictions) write(lines []byte) error {
	if _, err := p.file.Write(lines); err != nil {
		return err
	}
	return p.file.Sync()
}

// Close lets another evaluation use the file.
func (p *Predictions) Close() error {
	return errors.Join(p.file.Close(), p.lock.Unlock())
}
