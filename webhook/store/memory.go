package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// Scope names the repository whose rules are meant.
type Scope struct {
	Owner, Repository string
	// Basis is all else that the rules depend on. Those learned on another are not used.
	Basis string
}

// Rules returns what a repository answers to, unless that was learned longer
// ago than maxAge, or before its settings or its owner's last changed.
func (s *Store) Rules(ctx context.Context, scope Scope, maxAge time.Duration) (rules trigger.Rules, known bool, err error) {
	known, err = find(s.read(ctx).row(`SELECT rules FROM repositories WHERE name = $1 AND basis = $3 AND learned_at > NOW - $4
		AND learned_at > (SELECT max(changed_at) FROM repositories WHERE name IN ($1, $2))`,
		Name(scope.Owner, scope.Repository), Name(scope.Owner, ".github"), scope.Basis, maxAge.Milliseconds()), asJSON{&rules})
	return rules, known, err
}

// LearnRules keeps rules that were read from GitHub after a time on the database's clock.
func (s *Store) LearnRules(ctx context.Context, scope Scope, rules trigger.Rules, asOf time.Time) error {
	data, err := json.Marshal(rules)
	if err != nil {
		return err
	}
	return s.write(ctx).exec(`INSERT INTO repositories (name, basis, rules, learned_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (name) DO UPDATE SET basis = excluded.basis, rules = excluded.rules, learned_at = excluded.learned_at`,
		Name(scope.Owner, scope.Repository), scope.Basis, string(data), asOf.UnixMilli())
}

// SettingsChanged notes that a repository's settings file may be different now.
func (s *Store) SettingsChanged(ctx context.Context, repository string) error {
	return s.write(ctx).exec(`INSERT INTO repositories (name, changed_at) VALUES ($1, NOW)
		ON CONFLICT (name) DO UPDATE SET changed_at = excluded.changed_at`, repository)
}

// Mark returns how far a chore has got, or the zero time.
func (s *Store) Mark(ctx context.Context, chore string) (at time.Time, err error) {
	_, err = find(s.read(ctx).row(`SELECT value FROM marks WHERE name = $1`, chore), asTime{&at})
	return at, err
}

// SetMark records how far a chore has got.
func (s *Store) SetMark(ctx context.Context, chore string, at time.Time) error {
	return s.write(ctx).exec(`INSERT INTO marks (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value`, chore, at.UnixMilli())
}
