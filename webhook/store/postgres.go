package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

const (
	postgresConnections = 12
	// A worker that freezes in a transaction must not keep its locks.
	postgresBegin = "SELECT set_config('idle_in_transaction_session_timeout', '15s', true)"
)

func openPostgres(ctx context.Context, address string) (engine, error) {
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		return engine{}, ErrAddress // the parser's own words may quote the password
	}
	if !strings.Contains(address, "pool_max_conns=") {
		config.MaxConns = postgresConnections
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, 10*time.Second)
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return engine{}, errors.Join(ErrAddress, err)
	}
	db, driver := stdlib.OpenDBFromPool(pool), riverpgxv5.New(pool)
	return engine{
		writer: db, reader: db, now: "CAST(extract(epoch FROM statement_timestamp()) * 1000 AS BIGINT)",
		begin: postgresBegin, beginExclusive: postgresBegin + ", pg_advisory_xact_lock(hashtext('resolver runs'))",
		lockSchema:   func(ctx context.Context) (func(), error) { return lockPostgres(ctx, config.ConnConfig) },
		migrateQueue: func(ctx context.Context) error { return migrateRiver(ctx, driver) },
		newQueue:     func(config *river.Config) (Queue, error) { return river.NewClient(driver, config) },
		close: func() error {
			defer pool.Close()
			return db.Close()
		},
	}, nil
}

// lockPostgres takes a lock that ends with its own connection.
func lockPostgres(ctx context.Context, config *pgx.ConnConfig) (unlock func(), err error) {
	connection, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	unlock = func() { connection.Close(ctx) }
	// Waiting inside a statement would hold a snapshot, which a migration may wait for in turn.
	tryLock := func() (locked bool, err error) {
		err = connection.QueryRow(ctx, "SELECT pg_try_advisory_lock(hashtext('resolver schema'))").Scan(&locked)
		if err == nil && !locked {
			return false, errors.New("another process is migrating it")
		}
		return locked, backoff.Permanent(err)
	}
	if _, err := backoff.Retry(ctx, tryLock, backoff.WithBackOff(backoff.NewConstantBackOff(lockPause))); err != nil {
		unlock()
		return nil, fmt.Errorf("lock the schema: %w", err)
	}
	return unlock, nil
}
