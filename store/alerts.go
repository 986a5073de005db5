package store

import (
	"context"
	"time"

	"github.com/wf/wf/core/record"
)

// alerts implements record.Alerts. An alert is raised by a commit or a firing,
// and deleted by the commit that creates the run which passes it on.
type alerts struct{ db *database }

const deleteAlert = `DELETE FROM alerts WHERE id = $1`

// raiseAlert adds an alert, unless it is nil or one with its id is waiting.
func raiseAlert(tx *tx, alert *record.Alert) error {
	if alert == nil {
		return nil
	}
	return tx.exec(`INSERT INTO alerts (id, raised_at, due_at, summary) VALUES ($1, $2, $2, $3) ON CONFLICT DO NOTHING`,
		alert.ID, nanos(alert.At), alert.Summary)
}

// requireAlert gives ErrConflict if the alert is gone.
func requireAlert(tx *tx, id string) error {
	found, err := exists(tx, `SELECT 1 FROM alerts WHERE id = $1`, id)
	if err != nil {
		return err
	}
	if !found {
		return alertGone(id)
	}
	return nil
}

// takeAlert deletes an alert, and gives ErrConflict if it is gone.
func takeAlert(tx *tx, id string) error {
	taken, err := tx.execChanged(deleteAlert, id)
	if err != nil {
		return err
	}
	if !taken {
		return alertGone(id)
	}
	return nil
}

func alertGone(id string) error {
	return conflict("alert %q has been passed on", id)
}

const dueAlerts = `SELECT id, raised_at, summary FROM alerts WHERE due_at <= $1
	ORDER BY due_at LIMIT CAST($2 AS BIGINT)`

func (s alerts) Due(ctx context.Context, now time.Time, limit int) ([]record.Alert, error) {
	return list(s.db.read(ctx), dueAlerts, args{nanos(now), limit}, func(a *record.Alert) []any {
		return []any{&a.ID, timeColumn{&a.At}, &a.Summary}
	})
}

func (s alerts) Postpone(ctx context.Context, id string, until time.Time, reason string) error {
	return s.db.write(ctx, func(tx *tx) error {
		return tx.exec(`UPDATE alerts SET due_at = $2, reason = $3 WHERE id = $1`,
			id, nanos(until), optionalBytes(reason))
	})
}

func (s alerts) Drop(ctx context.Context, id string) error {
	return s.db.write(ctx, func(tx *tx) error {
		return tx.exec(deleteAlert, id)
	})
}

func (s alerts) Backlog(ctx context.Context) (count int, reason string, err error) {
	const query = `SELECT
		(SELECT count(*) FROM alerts),
		(SELECT reason FROM alerts WHERE reason IS NOT NULL ORDER BY due_at DESC LIMIT 1)`
	if err := get(s.db.read(ctx), query, nil, &count, bytesColumn{&reason}); err != nil {
		return 0, "", err
	}
	return count, reason, nil
}
