package store

import (
	"context"
	"time"
)

// Mark returns how far a maintenance task has got, or the zero time.
func (s *Store) Mark(ctx context.Context, task string) (at time.Time, err error) {
	_, err = find(s.read(ctx).row(`SELECT value FROM marks WHERE name = $1`, task), asTime{&at})
	return at, err
}

// SetMark records how far a maintenance task has got.
func (s *Store) SetMark(ctx context.Context, task string, at time.Time) error {
	return s.write(ctx).exec(`INSERT INTO marks (name, value) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET value = excluded.value`, task, at.UnixMilli())
}
