package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// ErrLost is the answer to a write by a worker whose run is no longer its own.
var ErrLost = errors.New("another worker has the run")

// Claim is one worker's right to one run, until someone raises the run's epoch.
// Anyone may, once the lease has run out.
type Claim struct {
	Run     string
	Epoch   int64
	Trigger trigger.Trigger
	// Merged holds the acts that Trigger was made of, if there were several.
	Merged   []trigger.Trigger
	Delivery string
	// Deaths counts the workers that died with the run.
	Deaths int
	// Outages counts the attempts that a failure of GitHub or of the database ended.
	Outages int
	// Damage is set if the request cannot be read. Trigger then holds only the repository and the number.
	Damage error
}

const (
	abandoned = `state = 'running' AND lease < NOW AND retry_at <= NOW`
	unblocked = `state = 'queued' AND NOT EXISTS (SELECT 1 FROM runs other
		WHERE other.state = 'running' AND other.repository = runs.repository AND other.number = runs.number)`
	// The repository with the fewest runs under way is next, then the one served longest ago.
	nextInLine = `SELECT id FROM runs WHERE ` + unblocked + ` AND repository = (
		SELECT name FROM repositories WHERE EXISTS (SELECT 1 FROM runs WHERE repository = name AND ` + unblocked + `)
		ORDER BY (SELECT count(*) FROM runs WHERE state = 'running' AND repository = name), served_at, name LIMIT 1
	) ORDER BY queued_at LIMIT 1`
)

// claimNext counts a death unless the last worker gave its lease back.
const claimNext = `UPDATE runs SET state = 'running', epoch = epoch + 1, lease = NOW + $1,
		setbacks = setbacks + CASE lease WHEN 0 THEN 0 ELSE 1 END,
		started_at = CASE started_at WHEN 0 THEN NOW ELSE started_at END
	WHERE id = coalesce((SELECT id FROM runs WHERE ` + abandoned + ` ORDER BY lease LIMIT 1), (` + nextInLine + `))
		AND state <> 'ended' AND lease < NOW
	RETURNING id, epoch, delivery, setbacks, outages, request, repository, number`

// Claim takes an abandoned run, or else the next in line. It returns nil if there is neither.
func (s *Store) Claim(ctx context.Context, lease time.Duration) (*Claim, error) {
	var claim Claim
	var request storedRequest
	var found bool
	err := s.exclusively(ctx, func(tx session) (err error) {
		found, err = find(tx.row(claimNext, lease.Milliseconds()),
			&claim.Run, &claim.Epoch, &claim.Delivery, &claim.Deaths, &claim.Outages,
			&request.json, &request.repository, &request.number)
		if !found {
			return err
		}
		return tx.exec(`UPDATE repositories SET served_at = (SELECT max(served_at) + 1 FROM repositories)
			WHERE name = $1`, request.repository)
	})
	if err != nil || !found {
		return nil, err
	}
	stored, damage := request.read()
	claim.Trigger, claim.Merged, claim.Damage = stored.Trigger, stored.Merged, damage
	return &claim, nil
}

// Claimable counts, up to limit, the runs that could be claimed.
func (s *Store) Claimable(ctx context.Context, limit int) (count int, err error) {
	err = s.read(ctx).row(`SELECT (SELECT count(*) FROM runs WHERE `+abandoned+`)
		+ (SELECT count(*) FROM (SELECT 1 FROM runs WHERE `+unblocked+` LIMIT $1) waiting)`, limit).Scan(&count)
	return min(count, limit), err
}

func (c *Claim) key() string { return fmt.Sprintf("%s:%d", c.Run, c.Epoch) }

// Renew extends leases. The result has each claim that still holds, with the
// reason to stop its run if there is one.
func (s *Store) Renew(ctx context.Context, lease time.Duration, claims ...*Claim) (map[*Claim]string, error) {
	args := []any{lease.Milliseconds()}
	var places []string
	byKey := map[string]*Claim{}
	for _, claim := range claims {
		byKey[claim.key()] = claim
		args = append(args, claim.key())
		places = append(places, fmt.Sprint("$", len(args)))
	}
	held := map[*Claim]string{}
	return held, s.write(ctx).each(func(rows *sql.Rows) error {
		var key, stop string
		err := rows.Scan(&key, &stop)
		held[byKey[key]] = stop
		return err
	}, `UPDATE runs SET lease = NOW + $1
		WHERE state = 'running' AND id || ':' || epoch IN (`+strings.Join(places, ", ")+`)
		RETURNING id || ':' || epoch, stop`, args...)
}

// fenced changes a claimed run's row, whose lock then keeps the claim safe while
// more runs. The arguments of set start at $3.
func (s *Store) fenced(
	ctx context.Context, c *Claim, more func(session) error, set string, args ...any,
) (stop string, err error) {
	err = s.transact(ctx, s.begin, func(tx session) error {
		update := `UPDATE runs SET ` + set + ` WHERE id = $1 AND epoch = $2 AND state = 'running' RETURNING stop`
		held, err := find(tx.row(update, append([]any{c.Run, c.Epoch}, args...)...), &stop)
		switch {
		case err != nil:
			return err
		case !held:
			return ErrLost
		case more == nil:
			return nil
		}
		return more(tx)
	})
	return stop, err
}

// Release lets another worker resume a run at once.
func (s *Store) Release(ctx context.Context, c *Claim) error {
	_, err := s.fenced(ctx, c, nil, `epoch = epoch + 1, lease = 0`)
	return err
}

// Postpone counts an outage, and has the run tried again after a while.
func (s *Store) Postpone(ctx context.Context, c *Claim, wait time.Duration) error {
	const set = `epoch = epoch + 1, lease = 0, outages = outages + 1, retry_at = NOW + $3`
	_, err := s.fenced(ctx, c, nil, set, wait.Milliseconds())
	return err
}

// ReleaseAfterOutage is for a worker that lives but could not reach the database.
// If another has taken the run meanwhile, the death that was counted becomes an outage.
func (s *Store) ReleaseAfterOutage(ctx context.Context, c *Claim) error {
	err := s.Postpone(ctx, c, 0)
	if !errors.Is(err, ErrLost) {
		return err
	}
	return s.write(ctx).exec(`UPDATE runs SET setbacks = setbacks - 1, outages = outages + 1
		WHERE id = $1 AND setbacks > $2`, c.Run, c.Deaths)
}

// End records a run's outcome and its warnings, and keeps its patch in place of its checkpoint.
func (s *Store) End(
	ctx context.Context, c *Claim, outcome record.Outcome, patch io.ReadSeeker, warnings ...string,
) error {
	keep := func(tx session) error {
		if err := putWarnings(tx, c.Run, warnings); err != nil {
			return err
		}
		if err := tx.exec(`DELETE FROM files WHERE run = $1`, c.Run); err != nil || patch == nil {
			return err
		}
		return putFile(tx, c.Run, Patch, patch)
	}
	const set = `state = 'ended', ended_at = NOW, outcome = $3, proof = $4, reason = $5, pull_request = $6`
	_, err := s.fenced(ctx, c, keep, set,
		string(outcome.Kind), string(outcome.Proof), text.Printable(outcome.Reason), outcome.PullRequestURL)
	return err
}
