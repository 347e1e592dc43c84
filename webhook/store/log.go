package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// File names what a run keeps beside its log.
type File string

// A run has a Checkpoint while it lasts, and a Patch once it has ended.
const (
	Checkpoint File = "checkpoint"
	Patch      File = "patch"
)

// today is the number of the day in UTC.
const today = `NOW / 86400000`

// Append adds an event to a claimed run's log, and its cost to what the
// installation has spent. It is safe to repeat. It returns the reason to stop
// the run, if there is one.
func (s *Store) Append(ctx context.Context, c *Claim, e event.Event) (stop string, err error) {
	data, err := json.Marshal(e)
	if err != nil {
		return "", err
	}
	header, _ := record.Read[record.Header](e)
	return s.fenced(ctx, c, func(tx session) error {
		added, err := tx.change(`INSERT INTO events (run, seq, event) VALUES ($1, $2, $3)
			ON CONFLICT DO NOTHING`, c.Run, e.Seq, data)
		if spent := event.Sum([]event.Event{e}); err == nil && added > 0 && spent.Cost > 0 {
			err = charge(tx, c, spent)
		}
		return err
	}, `events = $3, title = coalesce(nullif($4, ''), title)`, e.Seq+1, text.Printable(header.Title))
}

func charge(tx session, c *Claim, spent event.Totals) error {
	update := `UPDATE runs SET cost = cost + $2 WHERE id = $1`
	if spent.CostGuessed {
		update = `UPDATE runs SET cost = cost + $2, cost_guessed = 1 WHERE id = $1`
	}
	if err := tx.exec(update, c.Run, spent.Cost); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO spending (installation, day, cost) VALUES ($1, `+today+`, $2)
		ON CONFLICT (installation, day) DO UPDATE SET cost = spending.cost + excluded.cost`,
		c.Trigger.InstallationID, spent.Cost)
}

// SpentToday returns the dollars that an installation has spent since midnight UTC.
func (s *Store) SpentToday(ctx context.Context, installation int64) (cost float64, err error) {
	row := s.read(ctx).row(`SELECT cost FROM spending WHERE installation = $1 AND day = `+today, installation)
	_, err = find(row, &cost)
	return cost, err
}

// Events returns a run's log. With ErrDamaged it returns the events before the damage.
func (s *Store) Events(ctx context.Context, run string) ([]event.Event, error) {
	events := []event.Event{}
	err := s.read(ctx).each(func(rows *sql.Rows) error {
		var data []byte
		if err := rows.Scan(&data); err != nil {
			return err
		}
		var e event.Event
		if err := json.Unmarshal(data, &e); err != nil {
			return fmt.Errorf("%w: event %d of this run cannot be read: %w", ErrDamaged, len(events), err)
		}
		if e.Seq != len(events) {
			return fmt.Errorf("%w: event %d of this run is missing", ErrDamaged, len(events))
		}
		events = append(events, e)
		return nil
	}, `SELECT event FROM events WHERE run = $1 ORDER BY seq`, run)
	return events, err
}

// ReadableEvents is Events for a reader to whom the start of a log is better than nothing.
func (s *Store) ReadableEvents(ctx context.Context, run string) ([]event.Event, error) {
	events, err := s.Events(ctx, run)
	if errors.Is(err, ErrDamaged) {
		return events, nil
	}
	return events, err
}

// CheckpointOf names the checkpoint of one of a run's attempts. An only attempt has the number 0.
func CheckpointOf(attempt int) File {
	if attempt == 0 {
		return Checkpoint
	}
	return File(fmt.Sprint(Checkpoint, "-", attempt))
}

// SaveCheckpoint replaces the checkpoint of one of a claimed run's attempts.
func (s *Store) SaveCheckpoint(ctx context.Context, c *Claim, attempt int, change io.ReadSeeker) error {
	put := func(tx session) error { return putFile(tx, c.Run, CheckpointOf(attempt), change) }
	_, err := s.fenced(ctx, c, put, `epoch = epoch`)
	return err
}

// putFile stores a file in parts, so that a large one takes little memory. They are NAME, NAME/1, NAME/2 and so on.
func putFile(tx session, run string, name File, content io.ReadSeeker) error {
	if _, err := content.Seek(0, io.SeekStart); err != nil { // a statement may be repeated
		return err
	}
	if err := tx.exec(`DELETE FROM files WHERE `+partsOfFile, run, string(name)); err != nil {
		return err
	}
	var part bytes.Buffer
	for next, partName := 1, string(name); ; next, partName = next+1, fmt.Sprint(name, "/", next) {
		part.Reset()
		size, err := part.ReadFrom(io.LimitReader(content, partSize))
		if err == nil && size > 0 {
			err = tx.exec(`INSERT INTO files (run, name, content) VALUES ($1, $2, $3)`, run, partName, part.Bytes())
		}
		if err != nil || size < partSize {
			return err
		}
	}
}

// maxFileSize is well above any patch, since a change has at most 100 MiB.
const partSize, maxFileSize = 1 << 20, 1 << 30

const partsOfFile = `run = $1 AND (name = $2 OR name LIKE $2 || '/%')`

// File returns nil if the run has no such file.
func (s *Store) File(ctx context.Context, run string, name File) ([]byte, error) {
	return s.fileStart(ctx, run, name, maxFileSize)
}

func (s *Store) fileStart(ctx context.Context, run string, name File, limit int) (content []byte, err error) {
	err = s.read(ctx).each(func(rows *sql.Rows) error {
		var part sql.RawBytes
		err := rows.Scan(&part)
		content = append(content, part[:min(len(part), limit-len(content))]...)
		return err
	}, `SELECT substr(content, 1, $3) FROM files WHERE `+partsOfFile+` ORDER BY length(name), name LIMIT $4`,
		run, string(name), limit, limit/partSize+1)
	return content, err
}

// PatchStart returns at most limit bytes of a run's patch.
func (s *Store) PatchStart(ctx context.Context, run string, limit int) ([]byte, error) {
	return s.fileStart(ctx, run, Patch, limit)
}
