//go:build integration

package store_test

import (
	"database/sql"
	"testing"

	"github.com/issueresolver/issue-resolver/webhook/internal/pgtest"
)

func TestPostgreSQL(t *testing.T) {
	t.Parallel()
	address := pgtest.Start(t).URL
	conform(t, address, "pgx")

	raw := must(sql.Open("pgx", address))
	defer raw.Close()
	must(raw.Exec("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
	t.Run("version 1", func(t *testing.T) { openVersion1(t, address, "pgx") })
}
