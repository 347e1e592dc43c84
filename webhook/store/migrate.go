package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"
)

// A migration's version is its place in this folder. One that is released never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

// lockPause is the time between two tries for the lock on the schema.
const lockPause = 50 * time.Millisecond

func (s *Store) migrate(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	unlock, err := s.lockSchema(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.transact(ctx, s.begin, migrateTables); err != nil {
		return err
	}
	return s.migrateQueue(ctx)
}

func migrateTables(tx session) error {
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	if err := tx.exec(`CREATE TABLE IF NOT EXISTS resolver_migrations (version BIGINT PRIMARY KEY)`); err != nil {
		return err
	}
	var version int
	if err := tx.row(`SELECT coalesce(max(version), 0) FROM resolver_migrations`).Scan(&version); err != nil {
		return err
	}
	if version > len(names) {
		return fmt.Errorf("its schema is version %d, and this program knows only %d: run a newer resolver",
			version, len(names))
	}
	for i, name := range names[version:] {
		statements, err := migrations.ReadFile(name)
		if err == nil {
			err = tx.exec(string(statements))
		}
		if err == nil {
			err = tx.exec(`INSERT INTO resolver_migrations (version) VALUES ($1)`, version+i+1)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func migrateRiver[Tx any](ctx context.Context, driver riverdriver.Driver[Tx]) error {
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}
