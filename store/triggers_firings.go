package store

import (
	"context"
	"time"

	"github.com/wf/wf/core/record"
)

const keptFirings = 20

// checkCause refuses a new run whose due time or alert has been dealt with. It writes nothing.
func checkCause(tx *tx, c *record.Commit) (err error) {
	var found bool
	switch run := c.Create; {
	case run == nil:
	case run.Alert != "":
		if found, err = find(tx, `SELECT 1 FROM alerts WHERE id = $1`, args{run.Alert}, new(int)); err == nil && !found {
			return alertTaken(run.Alert)
		}
	case run.Firing != nil && run.Firing.Advance != nil:
		f := run.Firing
		if found, err = find(tx, `SELECT 1 FROM triggers WHERE id = $1 AND revision = $2 AND due_at = $3`,
			args{f.Trigger, f.Advance.Revision, nanos(f.Advance.From)}, new(int)); err == nil && !found {
			return triggerChanged(f.Trigger)
		}
	}
	return err
}

// writeCauseAndAlert uses up what a new run is started for, and raises the
// commit's alert. checkCause has refused first, so that a refusal needs no rollback.
func writeCauseAndAlert(tx *tx, c *record.Commit) (err error) {
	switch run := c.Create; {
	case run == nil:
	case run.Alert != "":
		err = takeAlert(tx, run.Alert)
	case run.Firing != nil:
		firing := *run.Firing
		firing.Run = run.ID
		err = writeFiring(tx, firing)
	}
	if err != nil || c.Alert == nil {
		return err
	}
	return raiseAlert(tx, c.Alert)
}

func (s triggers) Pass(ctx context.Context, f record.Firing) error {
	return s.db.write(ctx, func(tx *tx) error {
		if err := writeFiring(tx, f); err != nil || f.Alert == nil {
			return err
		}
		return raiseAlert(tx, f.Alert)
	})
}

func writeFiring(tx *tx, f record.Firing) error {
	if f.Advance != nil {
		advanced, err := tx.try(`UPDATE triggers SET revision = revision + 1, due_at = $4, last_due = $5, last_run = coalesce(nullif($6, ''), last_run)
			WHERE id = $1 AND revision = $2 AND due_at = $3`,
			f.Trigger, f.Advance.Revision, nanos(f.Advance.From), optionalTime(f.Advance.To), nanos(f.DueAt), f.Run)
		if err != nil {
			return err
		} else if !advanced {
			return triggerChanged(f.Trigger)
		}
	}
	count := `UPDATE triggers SET fired = fired + 1 WHERE id = $1`
	if f.Run == "" {
		count = `UPDATE triggers SET fired = fired + 1, passed = fired + 1 WHERE id = $1`
	}
	if exists, err := tx.try(count, f.Trigger); !exists { // A delivery stands even if its webhook has just been deleted.
		return err
	}
	var n, passed int64
	if err := get(tx, `SELECT fired, passed FROM triggers WHERE id = $1`, args{f.Trigger}, &n, &passed); err != nil {
		return err
	}
	if err := tx.exec(`DELETE FROM firings WHERE trigger_id = $1 AND n <= $2 AND n <> $3`, f.Trigger, n-keptFirings, passed); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO firings (trigger_id, n, due_at, fired_at, outcome, run, reason) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		f.Trigger, n, optionalTime(f.DueAt), optionalTime(f.At), f.Outcome, f.Run, optionalBytes(f.Reason))
}

const firingColumns = `trigger_id, firings.due_at, fired_at, outcome, run, reason`

func firingFields(f *record.Firing) []any {
	return []any{&f.Trigger, timeColumn{&f.DueAt}, timeColumn{&f.At}, &f.Outcome, &f.Run, bytesColumn{&f.Reason}}
}

func (s triggers) Firings(ctx context.Context, id string, limit int) ([]record.Firing, error) {
	return list(s.db.read(ctx), `SELECT `+firingColumns+` FROM firings WHERE trigger_id = $1 ORDER BY n DESC LIMIT CAST($2 AS BIGINT)`,
		args{id, limit}, firingFields)
}

// passedFirings has a CROSS JOIN because that makes SQLite begin with the triggers.
const passedFirings = `SELECT ` + firingColumns + ` FROM triggers CROSS JOIN firings
	WHERE passed > 0 AND trigger_id = id AND n = passed AND (passed = fired OR fired_at >= $1)
	ORDER BY fired_at DESC, id LIMIT CAST($2 AS BIGINT)`

func (s triggers) Passed(ctx context.Context, since time.Time, limit int) ([]record.Firing, error) {
	return list(s.db.read(ctx), passedFirings, args{nanos(since), limit}, firingFields)
}
