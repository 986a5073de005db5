package store

import (
	"context"
	"time"

	"github.com/wf/wf/core/record"
)

type alerts struct{ db *database }

const deleteAlert = `DELETE FROM alerts WHERE id = $1`

func raiseAlert(tx *tx, a *record.Alert) error {
	return tx.exec(`INSERT INTO alerts (id, raised_at, due_at, summary) VALUES ($1, $2, $2, $3) ON CONFLICT DO NOTHING`, a.ID, nanos(a.At), a.Summary)
}

func takeAlert(tx *tx, id string) error {
	taken, err := tx.try(deleteAlert, id)
	if err == nil && !taken {
		return alertTaken(id)
	}
	return err
}

func alertTaken(id string) error { return conflict("alert %q has been passed on", id) }

const dueAlerts = `SELECT id, raised_at, summary FROM alerts WHERE due_at <= $1 ORDER BY due_at LIMIT CAST($2 AS BIGINT)`

func (s alerts) Due(ctx context.Context, now time.Time, limit int) ([]record.Alert, error) {
	return list(s.db.read(ctx), dueAlerts,
		args{nanos(now), limit}, func(a *record.Alert) []any { return []any{&a.ID, timeColumn{&a.At}, &a.Summary} })
}

func (s alerts) Postpone(ctx context.Context, id string, until time.Time, reason string) error {
	return s.db.write(ctx, func(tx *tx) error {
		return tx.exec(`UPDATE alerts SET due_at = $2, reason = $3 WHERE id = $1`, id, nanos(until), optionalBytes(reason))
	})
}

func (s alerts) Drop(ctx context.Context, id string) error {
	return s.db.write(ctx, func(tx *tx) error { return tx.exec(deleteAlert, id) })
}

func (s alerts) Backlog(ctx context.Context) (count int, reason string, err error) {
	err = get(s.db.read(ctx), `SELECT (SELECT count(*) FROM alerts),
		(SELECT reason FROM alerts WHERE reason IS NOT NULL ORDER BY due_at DESC LIMIT 1)`, nil, &count, bytesColumn{&reason})
	return count, reason, err
}
