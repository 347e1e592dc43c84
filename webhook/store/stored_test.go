package store_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

func TestARunInADatabaseOfVersion1IsResumedWhole(t *testing.T) {
	t.Parallel()
	openVersion1(t, "sqlite:"+filepath.Join(t.TempDir(), "server.db"), "sqlite")
}

// openVersion1 takes the fixture through every migration.
func openVersion1(t *testing.T, address, driver string) {
	ctx, raw := t.Context(), must(sql.Open(driver, strings.TrimPrefix(address, "sqlite:")))
	for _, name := range []string{"migrations/001_runs.sql", "testdata/v1.sql"} {
		script := string(must(os.ReadFile(name)))
		if driver == "pgx" {
			script = strings.ReplaceAll(script, "AS BLOB", "AS BYTEA")
		}
		must(raw.Exec(script))
	}
	ok(raw.Close())
	w := world{t: t, Store: must(store.Open(ctx, address))}
	defer w.Close()

	w.equal(w.claim(), &store.Claim{Run: "app-1", Epoch: 2, Delivery: "guid", Deaths: 2, Trigger: trigger.Trigger{
		Key: "act", Kind: trigger.Fix, Cause: trigger.Labeled, Owner: "Acme", Repository: "calc", Number: 7, Sender: "maintainer",
		At: time.Unix(1, 0), Instruction: "Add", InstallationID: 3, RepositoryID: 4, DefaultBranch: "main",
	}})
	run := w.runs(store.Filter{})[0]
	w.equal([]any{run.Title, run.Cost}, []any{"add subtracts", 0.25})
	w.equal(must(w.Events(ctx, "app-1"))[0].Payload, event.Message{Text: "Fix it"})
	w.equal(string(must(w.File(ctx, "app-1", store.Checkpoint))), "files")
	w.equal(must(w.Handled(ctx, "act")), true)
	rules, _, err := w.Rules(ctx, store.Scope{Owner: "acme", Repository: "calc", Basis: "basis"}, time.Since(time.Unix(0, 0)))
	ok(err)
	w.equal(rules, trigger.Rules{Label: "robot", ReviewLabel: "review-me", Command: "/bot", Names: []string{"@fixer"}})

	found := record.Discovered{Check: "make test"}
	ok(w.SaveRecipe(ctx, "Acme", "calc", found))
	w.equal(must(w.Recipe(ctx, "acme", "calc")), found)
	w.equal([]any{run.WarningCount, len(w.runs(store.Filter{Repository: "cal"})), must(w.HasSession(ctx, "none"))}, []any{-1, 1, false})
}
