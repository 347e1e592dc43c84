package store

import (
	"context"
	"time"
)

// OpenSession lets a browser in for a time.
func (s *Store) OpenSession(ctx context.Context, id string, life time.Duration) error {
	return s.write(ctx).exec(`INSERT INTO sessions (id, expires_at) VALUES ($1, NOW + $2)`, id, life.Milliseconds())
}

// HasSession reports whether a session is open.
func (s *Store) HasSession(ctx context.Context, id string) (bool, error) {
	return find(s.read(ctx).row(`SELECT 1 FROM sessions WHERE id = $1 AND expires_at > NOW`, id), new(int))
}

// CloseSession ends a session for every process.
func (s *Store) CloseSession(ctx context.Context, id string) error {
	return s.write(ctx).exec(`DELETE FROM sessions WHERE id = $1`, id)
}
