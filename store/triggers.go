package store

import (
	"context"
	"time"

	"github.com/wf/wf/core/record"
)

type triggers struct{ db *database }

const triggerColumns = `id, deployment, revision, due_at, last_due, last_run, cron, timezone, secret,
	skip_missed, allow_overlap, paused, updated_at, updated_by, needs`

func triggerFields(t *record.Trigger) []any {
	return []any{&t.ID, &t.Deployment, &t.Revision, timeColumn{&t.DueAt}, timeColumn{&t.LastDue}, &t.LastRun, &t.Cron, &t.Timezone, &t.Secret,
		&t.SkipMissed, &t.AllowOverlap, &t.Paused, timeColumn{&t.UpdatedAt}, &t.UpdatedBy, needsColumn{&t.Needs}}
}

func (s triggers) Put(ctx context.Context, t record.Trigger) error {
	statement := `UPDATE triggers SET deployment = $2, revision = revision + 1, due_at = $4, cron = $5, timezone = $6, secret = $7,
		skip_missed = $8, allow_overlap = $9, paused = $10, updated_at = $11, updated_by = $12, input = $13, needs = $14, passed = 0
		WHERE id = $1 AND revision = $3`
	if t.Revision == 0 {
		t.Revision, statement = 1, `INSERT INTO triggers (id, deployment, revision, due_at, cron, timezone, secret,
			skip_missed, allow_overlap, paused, updated_at, updated_by, input, needs)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) ON CONFLICT DO NOTHING`
	}
	return s.db.write(ctx, func(tx *tx) error {
		if err := get(tx, `SELECT 1 FROM deployments WHERE id = $1`, args{t.Deployment}, new(int)); err != nil {
			return named(err, "deployment", t.Deployment)
		}
		written, err := tx.try(statement, t.ID, t.Deployment, t.Revision, optionalTime(t.DueAt), t.Cron, t.Timezone, t.Secret,
			t.SkipMissed, t.AllowOverlap, t.Paused, optionalTime(t.UpdatedAt), t.UpdatedBy, t.Input, needsValue(t.Needs))
		if err == nil && !written {
			return triggerChanged(t.ID)
		}
		return err
	})
}

func triggerChanged(id string) error { return conflict("trigger %q has changed", id) }

func (s triggers) Get(ctx context.Context, id string) (record.Trigger, error) {
	var t record.Trigger
	err := get(s.db.read(ctx), `SELECT `+triggerColumns+`, input FROM triggers WHERE id = $1`, args{id}, append(triggerFields(&t), &t.Input)...)
	return t, named(err, "trigger", id)
}

func (s triggers) List(ctx context.Context, deployment string, page record.Page) ([]record.Trigger, error) {
	where, values := `id > $1`, args{page.After, pageSize(page)}
	if deployment != "" {
		where, values = where+` AND deployment = $3`, append(values, deployment)
	}
	return list(s.db.read(ctx), `SELECT `+triggerColumns+` FROM triggers WHERE `+where+` ORDER BY id LIMIT CAST($2 AS BIGINT)`, values, triggerFields)
}

func (s triggers) Delete(ctx context.Context, id string) error {
	return s.db.write(ctx, func(tx *tx) error {
		if err := tx.change(`DELETE FROM triggers WHERE id = $1`, id); err != nil {
			return named(err, "trigger", id)
		}
		return tx.exec(`DELETE FROM firings WHERE trigger_id = $1`, id)
	})
}

const dueTriggers = `SELECT id, deployment, due_at FROM triggers WHERE due_at <= $1 ORDER BY due_at`

func (s triggers) Due(ctx context.Context, by time.Time) ([]record.Due, error) {
	return list(s.db.read(ctx), dueTriggers, args{nanos(by)},
		func(d *record.Due) []any { return []any{&d.Trigger, &d.Deployment, timeColumn{&d.At}} })
}

// requireNoTriggers gives an *InUseError for a deployment that has some.
func requireNoTriggers(tx *tx, deployment string) error {
	users, err := list(tx, `SELECT 'trigger ' || id FROM triggers WHERE deployment = $1 ORDER BY id LIMIT CAST($2 AS BIGINT)`,
		args{deployment, maxUsers}, column[string])
	if len(users) > 0 {
		return &record.InUseError{Users: users}
	}
	return err
}
