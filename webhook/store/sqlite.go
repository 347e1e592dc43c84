package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	_ "modernc.org/sqlite" // the driver
)

const sqliteReaders = 4

func openSQLite(path string) (engine, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = createPrivate(path)
	}
	if err != nil {
		return engine{}, fmt.Errorf("%w: %w", ErrAddress, err)
	}
	address := (&url.URL{Scheme: "file", Path: path}).String() + "?_pragma=busy_timeout(8000)"
	// A transaction takes the write lock at once, and a commit survives a power cut.
	writer, err := sql.Open("sqlite", address+"&_txlock=immediate&_pragma=journal_mode(wal)"+
		"&_pragma=synchronous(full)&_pragma=foreign_keys(on)&_pragma=journal_size_limit(8388608)")
	if err != nil {
		return engine{}, err
	}
	reader, err := sql.Open("sqlite", address+"&_pragma=query_only(on)")
	if err != nil {
		return engine{}, errors.Join(err, writer.Close())
	}
	writer.SetMaxOpenConns(1)
	reader.SetMaxOpenConns(sqliteReaders)
	reader.SetMaxIdleConns(sqliteReaders)
	driver := withoutListener{riversqlite.New(writer)}
	return engine{
		writer: writer, reader: reader, now: "CAST(unixepoch('subsec') * 1000 AS BIGINT)",
		lockSchema:   func(ctx context.Context) (func(), error) { return lockFile(ctx, path+".lock") },
		migrateQueue: func(ctx context.Context) error { return migrateRiver(ctx, driver) },
		newQueue:     func(config *river.Config) (Queue, error) { return river.NewClient(driver, config) },
		close:        func() error { return errors.Join(reader.Close(), writer.Close()) },
	}, nil
}

// withoutListener has River wake this process's workers directly, and those of
// others within a second. SQLite's listener polls, which delays every job.
type withoutListener struct{ *riversqlite.Driver }

func (withoutListener) SupportsListener() bool     { return false }
func (withoutListener) SupportsListenNotify() bool { return false }

// createPrivate keeps other users from the logs, which hold private code. It
// leaves a file that exists unopened: closing it would drop this process's locks.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

func lockFile(ctx context.Context, path string) (unlock func(), err error) {
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, lockPause); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { lock.Close() }, nil
}
