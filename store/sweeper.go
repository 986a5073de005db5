package store

import (
	"context"
	"time"

	"github.com/wf/wf/core/record"
)

type sweeper struct{ db *database }

func (s sweeper) Delete(ctx context.Context, id string) error {
	return s.db.write(ctx, func(tx *tx) error {
		if ended, err := runEnded(tx, id); err != nil {
			return err
		} else if !ended {
			return &record.InUseError{Users: []string{"run " + id}}
		}
		return deleteRun(tx, id)
	})
}

func (s sweeper) DeleteEnded(ctx context.Context, before time.Time, limit int) (int, error) {
	var ids []string
	err := s.db.write(ctx, func(tx *tx) (err error) {
		ids, err = list(tx, `SELECT id FROM runs WHERE ended_at < $2 AND `+s.db.backend.RunIsSupported()+` ORDER BY ended_at LIMIT CAST($3 AS BIGINT)`,
			args{s.db.features.parameter(), nanos(before), max(limit, 0)}, column[string])
		for i := 0; i < len(ids) && err == nil; i++ {
			err = deleteRun(tx, ids[i])
		}
		return err
	})
	return unless(err, len(ids))
}

func deleteRun(tx *tx, id string) error {
	for _, statement := range []string{
		`DELETE FROM journal WHERE run = (SELECT n FROM runs WHERE id = $1)`,
		`DELETE FROM requests WHERE run = $1`,
		`DELETE FROM runs WHERE id = $1`,
	} {
		if err := tx.exec(statement, id); err != nil {
			return err
		}
	}
	return nil
}
