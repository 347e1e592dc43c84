package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// ErrDamaged marks a stored value that cannot be read, however often one tries.
var ErrDamaged = errors.New("the server's database is damaged")

// storedRequest is the columns that say what a run was asked to do.
type storedRequest struct {
	json, repository string
	number           int
}

// read names the issue or pull request even if the rest is damaged.
func (r storedRequest) read() (storedTrigger, error) {
	var t storedTrigger
	if err := json.Unmarshal([]byte(r.json), &t); err != nil {
		owner, name, _ := strings.Cut(r.repository, "/")
		known := trigger.Trigger{Owner: owner, Repository: name, Number: r.number}
		return storedTrigger{Trigger: known}, fmt.Errorf("%w: this run's request cannot be read: %w", ErrDamaged, err)
	}
	return t, nil
}

// asJSON scans a column that holds JSON.
type asJSON struct{ into any }

func (j asJSON) Scan(column any) error {
	var data sql.Null[[]byte]
	if err := data.Scan(column); err != nil {
		return err
	}
	return json.Unmarshal(data.V, j.into)
}

// asTime scans Unix milliseconds, of which 0 is the zero time.
type asTime struct{ into *time.Time }

func (t asTime) Scan(column any) error {
	var milliseconds sql.NullInt64
	err := milliseconds.Scan(column)
	if milliseconds.Int64 != 0 {
		*t.into = time.UnixMilli(milliseconds.Int64).UTC()
	}
	return err
}
