package store

import (
	"database/sql"
	"encoding/json"
	"time"
)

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
