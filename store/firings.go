package store

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/wf/wf/core/record"
)

// A trigger's firings are numbered from 1. Its column fired has the number of the
// latest. Its column passed has the number of the latest that started no run, or 0
// if there was none since the trigger was saved.

// keptFirings is how many of a trigger's latest firings are kept. The one that
// passed refers to is kept as well.
const keptFirings = 20

// notTaken matches the deliveries that somebody may want to replay after a fix.
// The last keptFirings of those are kept too, however many other firings follow them.
const notTaken = `(outcome IN ('refused', 'unrunnable', 'skipped') AND request IS NOT NULL)`

// requireScheduleAt gives ErrConflict unless the trigger is where the advance starts from.
func requireScheduleAt(tx *tx, trigger string, advance *record.Advance) error {
	found, err := exists(tx, `SELECT 1 FROM triggers WHERE id = $1 AND revision = $2 AND due_at = $3`,
		trigger, advance.Revision, nanos(advance.From))
	if err != nil {
		return err
	}
	if !found {
		return triggerChanged(trigger)
	}
	return nil
}

func (s triggers) Pass(ctx context.Context, f record.Firing) error {
	change := func(tx *tx) error {
		if err := writeFiring(tx, f); err != nil {
			return err
		}
		return raiseAlert(tx, f.Alert)
	}
	if f.Advance == nil {
		return s.db.writeShared(ctx, change)
	}
	return s.db.write(ctx, change)
}

func writeFiring(tx *tx, f record.Firing) error {
	if f.Advance != nil {
		if err := advanceSchedule(tx, f); err != nil {
			return err
		}
	}
	tx.pendingFirings[f.Trigger] = append(tx.pendingFirings[f.Trigger], f)
	tx.dirty = true
	return nil
}

func advanceSchedule(tx *tx, f record.Firing) error {
	const statement = `UPDATE triggers
		SET revision = revision + 1, due_at = $4, last_due = $5, last_run = coalesce(nullif($6, ''), last_run)
		WHERE id = $1 AND revision = $2 AND due_at = $3`
	advanced, err := tx.execChanged(statement,
		f.Trigger, f.Advance.Revision, nanos(f.Advance.From), optionalTime(f.Advance.To), nanos(f.DueAt), f.Run)
	if err != nil {
		return err
	}
	if !advanced {
		return triggerChanged(f.Trigger)
	}
	return nil
}

// flushFirings writes the pending firings. They wait for the commit, or for a change
// of a trigger, so that the deliveries in one group share most of their statements.
func (t *tx) flushFirings() error {
	if len(t.pendingFirings) == 0 {
		return nil
	}
	// All processes lock the triggers in this order, so they can't deadlock.
	for _, trigger := range slices.Sorted(maps.Keys(t.pendingFirings)) {
		if err := appendFirings(t, trigger, t.pendingFirings[trigger]); err != nil {
			return err
		}
	}
	clear(t.pendingFirings)
	return nil
}

// appendFirings adds firings to their trigger's history, and deletes the oldest.
// The transaction need not be exclusive, because the first statement locks the trigger's row.
func appendFirings(tx *tx, trigger string, firings []record.Firing) error {
	count := int64(len(firings))
	if err := tx.exec(`UPDATE triggers SET fired = fired + $1 WHERE id = $2`, count, trigger); err != nil {
		return err
	}
	var fired, passed int64
	err := get(tx, `SELECT fired, passed FROM triggers WHERE id = $1`, args{trigger}, &fired, &passed)
	if errors.Is(err, sql.ErrNoRows) {
		return nil // A delivery still starts its run if the webhook has just been deleted.
	}
	if err != nil {
		return err
	}
	number := fired - count
	lastDropped := fired - keptFirings
	hasPassed := false
	for _, f := range firings {
		number++
		startedNothing := f.Run == "" && !f.Intended
		if number <= lastDropped && !startedNothing {
			continue
		}
		if startedNothing {
			passed = number
			hasPassed = true
		}
		err := tx.exec(`INSERT INTO firings (trigger_id, n, due_at, fired_at, outcome, run, reason, request)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			trigger, number, optionalTime(f.DueAt), optionalTime(f.At), f.Outcome, f.Run, optionalBytes(f.Reason), f.Request)
		if err != nil {
			return err
		}
	}
	const deleteOld = `DELETE FROM firings WHERE trigger_id = $1 AND n <= $2 AND n <> $3`
	if !hasPassed {
		return tx.exec(deleteOld+` AND NOT `+notTaken, trigger, lastDropped, passed)
	}
	if err := tx.exec(`UPDATE triggers SET passed = $1 WHERE id = $2`, passed, trigger); err != nil {
		return err
	}
	return tx.exec(deleteOld+` AND n NOT IN (
		SELECT n FROM firings WHERE trigger_id = $1 AND `+notTaken+` ORDER BY n DESC LIMIT CAST($4 AS BIGINT))`,
		trigger, lastDropped, passed, keptFirings)
}

// firingColumns goes with firingFields.
const firingColumns = `trigger_id, n, firings.due_at, fired_at, outcome, run, reason, request IS NOT NULL`

func firingFields(f *record.Firing) []any {
	return []any{
		&f.Trigger, &f.Number, timeColumn{&f.DueAt}, timeColumn{&f.At}, &f.Outcome, &f.Run, bytesColumn{&f.Reason}, &f.HasRequest,
	}
}

func (s triggers) Firings(ctx context.Context, id string, limit int) ([]record.Firing, error) {
	const query = `SELECT ` + firingColumns + ` FROM firings
		WHERE trigger_id = $1 ORDER BY n DESC LIMIT CAST($2 AS BIGINT)`
	return list(s.db.read(ctx), query, args{id, limit}, firingFields)
}

func (s triggers) Request(ctx context.Context, trigger string, number int64) ([]byte, error) {
	const query = `SELECT request FROM firings WHERE trigger_id = $1 AND n = $2 AND request IS NOT NULL`
	var request []byte
	if err := get(s.db.read(ctx), query, args{trigger, number}, &request); err != nil {
		return nil, orNotFound(err, "a request of the trigger", trigger)
	}
	return request, nil
}

// passedFirings has a CROSS JOIN because that makes SQLite begin with the triggers.
const passedFirings = `SELECT ` + firingColumns + ` FROM triggers CROSS JOIN firings
	WHERE passed > 0 AND trigger_id = id AND n = passed AND (passed = fired OR fired_at >= $1)
	ORDER BY fired_at DESC, id LIMIT CAST($2 AS BIGINT)`

func (s triggers) Passed(ctx context.Context, since time.Time, limit int) ([]record.Firing, error) {
	return list(s.db.read(ctx), passedFirings, args{nanos(since), limit}, firingFields)
}
