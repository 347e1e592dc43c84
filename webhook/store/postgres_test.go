//go:build integration

package store_test

import (
	"testing"

	"github.com/issueresolver/issue-resolver/webhook/internal/pgtest"
)

func TestPostgreSQL(t *testing.T) {
	t.Parallel()
	conform(t, pgtest.Start(t).URL, "pgx")
}
