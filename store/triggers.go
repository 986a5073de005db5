package store

import (
	"context"
	"time"

	"github.com/wf/wf/core/record"
)

// triggers implements record.Triggers and record.Deliveries. The methods for firings are in firings.go.
type triggers struct{ db *database }

// triggerColumns goes with triggerFields. It leaves out the input, which may be large.
const triggerColumns = `id, deployment, revision, due_at, last_due, last_run, cron, timezone, secret,
	skip_missed, allow_overlap, paused, updated_at, updated_by, needs, settings, rejected_at, rejection, paused_by_apply`

func triggerFields(t *record.Trigger) []any {
	return []any{
		&t.ID, &t.Deployment, &t.Revision, timeColumn{&t.DueAt}, timeColumn{&t.LastDue}, &t.LastRun,
		&t.Cron, &t.Timezone, &t.Secret, &t.SkipMissed, &t.AllowOverlap, &t.Paused,
		timeColumn{&t.UpdatedAt}, &t.UpdatedBy, needsColumn{&t.Needs}, &t.Settings,
		timeColumn{&t.RejectedAt}, bytesColumn{&t.Rejection}, &t.PausedByApply,
	}
}

// These take the same parameters. Neither changes a row if another write came first.
const (
	insertTrigger = `INSERT INTO triggers (id, deployment, revision, due_at, cron, timezone, secret,
			skip_missed, allow_overlap, paused, updated_at, updated_by, input, needs, settings, paused_by_apply)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16) ON CONFLICT DO NOTHING`
	updateTrigger = `UPDATE triggers SET deployment = $2, revision = revision + 1, due_at = $4, cron = $5,
			timezone = $6, secret = $7, skip_missed = $8, allow_overlap = $9, paused = $10,
			updated_at = $11, updated_by = $12, input = $13, needs = $14, settings = $15, paused_by_apply = $16, passed = 0
		WHERE id = $1 AND revision = $3`
)

func (s triggers) Put(ctx context.Context, t record.Trigger) error {
	return s.db.write(ctx, func(tx *tx) error { return putTrigger(tx, t) })
}

func putTrigger(tx *tx, t record.Trigger) error {
	statement := updateTrigger
	if t.Revision == 0 {
		statement = insertTrigger
		t.Revision = 1
	}
	if err := tx.flushFirings(); err != nil {
		return err
	}
	if err := get(tx, `SELECT 1 FROM deployments WHERE id = $1`, args{t.Deployment}, new(int)); err != nil {
		return orNotFound(err, "deployment", t.Deployment)
	}
	written, err := tx.execChanged(statement,
		t.ID, t.Deployment, t.Revision, optionalTime(t.DueAt), t.Cron, t.Timezone, t.Secret, t.SkipMissed,
		t.AllowOverlap, t.Paused, optionalTime(t.UpdatedAt), t.UpdatedBy, t.Input, needsValue(t.Needs), t.Settings, t.PausedByApply)
	if err != nil {
		return err
	}
	if !written {
		return triggerChanged(t.ID)
	}
	return replaceFiles(tx, triggerHolder(t.ID), record.FileIDs(t.Input))
}

func (s triggers) Reject(ctx context.Context, id string, at time.Time, reason string) error {
	return s.db.write(ctx, func(tx *tx) error {
		return tx.exec(`UPDATE triggers SET rejected_at = $1, rejection = $2 WHERE id = $3`, nanos(at), optionalBytes(reason), id)
	})
}

func triggerChanged(id string) error {
	return conflict("trigger %q has changed", id)
}

func (s triggers) Get(ctx context.Context, id string) (record.Trigger, error) {
	var t record.Trigger
	fields := append(triggerFields(&t), &t.Input)
	err := get(s.db.read(ctx), `SELECT `+triggerColumns+`, input FROM triggers WHERE id = $1`, args{id}, fields...)
	if err != nil {
		return record.Trigger{}, orNotFound(err, "trigger", id)
	}
	return t, nil
}

func (s triggers) List(ctx context.Context, deployment string, page record.Page) ([]record.Trigger, error) {
	condition := `id > $1`
	values := args{page.After, pageSize(page)}
	if deployment != "" {
		condition += ` AND deployment = $3`
		values = append(values, deployment)
	}
	query := `SELECT ` + triggerColumns + ` FROM triggers WHERE ` + condition + ` ORDER BY id LIMIT CAST($2 AS BIGINT)`
	return list(s.db.read(ctx), query, values, triggerFields)
}

func (s triggers) Delete(ctx context.Context, id string) error {
	return s.db.write(ctx, func(tx *tx) error { return deleteTrigger(tx, id) })
}

func deleteTrigger(tx *tx, id string) error {
	if err := tx.flushFirings(); err != nil {
		return err
	}
	if err := tx.execOne(`DELETE FROM triggers WHERE id = $1`, id); err != nil {
		return orNotFound(err, "trigger", id)
	}
	if err := releaseFiles(tx, triggerHolder(id)); err != nil {
		return err
	}
	if err := deleteClaim(tx, "trigger", id); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM firings WHERE trigger_id = $1`, id)
}

const dueTriggers = `SELECT id, deployment, due_at FROM triggers WHERE due_at <= $1 ORDER BY due_at`

func (s triggers) Due(ctx context.Context, by time.Time) ([]record.Due, error) {
	return list(s.db.read(ctx), dueTriggers, args{nanos(by)}, func(d *record.Due) []any {
		return []any{&d.Trigger, &d.Deployment, timeColumn{&d.At}}
	})
}

// requireNoTriggers gives an *InUseError for a deployment that has some.
func requireNoTriggers(tx *tx, deployment string) error {
	const query = `SELECT 'trigger ' || id FROM triggers WHERE deployment = $1 ORDER BY id LIMIT CAST($2 AS BIGINT)`
	users, err := list(tx, query, args{deployment, maxUsers}, column[string])
	if err != nil {
		return err
	}
	if len(users) > 0 {
		return &record.InUseError{Users: users}
	}
	return nil
}
