//go:build integration

package site_test

import (
	"database/sql"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/webhook/internal/pgtest"
	"github.com/issueresolver/issue-resolver/webhook/site"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

// manyRuns are 100,000 runs in 500 repositories, over the 29 days before a time in milliseconds.
const manyRuns = `WITH RECURSIVE numbers (n) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n < 100000)
INSERT INTO runs (id, repository, number, kind, request, delivery, asked_at, arrival, state, title, cost, outcome, proof, warning_count, queued_at)
SELECT 'app-' || n, 'acme/r' || n %% 500, n, 'fix', '{"owner":"acme","repository":"r' || n %% 500 || '","instruction":"%s"}', '', 0, n,
	'ended', 'An issue', 0.25, 'opened', 'proven', 0, %d - n * 25000 FROM numbers;
INSERT INTO repositories (name) SELECT DISTINCT repository FROM runs;`

func BenchmarkPagesOf100000Runs(b *testing.B) {
	for driver, address := range map[string]string{"sqlite": "sqlite:" + filepath.Join(b.TempDir(), "db"), "pgx": pgtest.Start(b).URL} {
		runs, err := store.Open(b.Context(), address)
		if err != nil {
			b.Fatal(err)
		}
		raw, err := sql.Open(driver, strings.TrimPrefix(address, "sqlite:"))
		if err == nil {
			_, err = raw.Exec(fmt.Sprintf(manyRuns, strings.Repeat("x", 300), time.Now().UnixMilli()))
		}
		if err != nil {
			b.Fatal(err)
		}
		pages := site.New(site.Options{Store: runs, Token: "site-token", Logger: slog.Default()})
		for name, path := range map[string]string{
			"first": "/", "last": "/?before=app-99900", "repository": "/?repository=r49", "no-match": "/?outcome=failed",
			"no-repository": "/?repository=none", "running": "/?state=running", "overview": "/overview",
		} {
			b.Run(driver+"/"+name, func(b *testing.B) {
				for b.Loop() {
					request, page := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
					request.Header.Set("Authorization", "Bearer site-token")
					if pages.ServeHTTP(page, request); page.Code != http.StatusOK {
						b.Fatal(page.Body)
					}
				}
			})
		}
		raw.Close()
		runs.Close()
	}
}
