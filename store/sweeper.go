package store

import (
	"context"
	"time"

	"github.com/wf/wf/core/record"
)

// sweeper implements record.Sweeper.
type sweeper struct {
	db         *database
	endedQuery string
}

// deletedColumns is what deleteRun needs of a run. It goes with deletedFields.
const deletedColumns = `id, coalesce(title, '')`

func deletedFields(r *record.Run) []any { return []any{&r.ID, &r.Title} }

func newSweeper(db *database) sweeper {
	return sweeper{
		db: db,
		endedQuery: `SELECT ` + deletedColumns + ` FROM runs WHERE ended_at < $2 AND ` + db.backend.RunIsSupported() + `
			ORDER BY ended_at LIMIT CAST($3 AS BIGINT)`,
	}
}

func (s sweeper) Delete(ctx context.Context, id string) error {
	return s.db.writeDeletion(ctx, func(tx *tx) error {
		ended, err := runHasEnded(tx, id)
		if err != nil {
			return err
		}
		if !ended {
			return &record.InUseError{Users: []string{"run " + id}}
		}
		var run record.Run
		if err := get(tx, `SELECT `+deletedColumns+` FROM runs WHERE id = $1`, args{id}, deletedFields(&run)...); err != nil {
			return err
		}
		return deleteRun(tx, run)
	})
}

func (s sweeper) DeleteEnded(ctx context.Context, before time.Time, limit int) (int, error) {
	limit = max(limit, 0) // To SQLite, a negative limit means none.
	values := args{s.db.features.parameter(), nanos(before), limit}
	var deleted int
	err := s.db.writeDeletion(ctx, func(tx *tx) error {
		ended, err := list(tx, s.endedQuery, values, deletedFields)
		if err != nil {
			return err
		}
		for _, run := range ended {
			if err := deleteRun(tx, run); err != nil {
				return err
			}
		}
		deleted = len(ended)
		return nil
	})
	if isDiskFull(err) {
		return s.deleteOneByOne(ctx, values)
	}
	if err != nil {
		return 0, err
	}
	return deleted, nil
}

func deleteRun(tx *tx, run record.Run) error {
	id := run.ID
	if err := forgetTitle(tx, id, run.Title); err != nil {
		return err
	}
	if err := tx.exec(`DELETE FROM journal WHERE run = (SELECT n FROM runs WHERE id = $1)`, id); err != nil {
		return err
	}
	if err := releaseChainOfRun(tx, id); err != nil {
		return err
	}
	if err := releaseFiles(tx, runHolder(id)); err != nil {
		return err
	}
	if err := deleteSnapshot(tx, id); err != nil {
		return err
	}
	if err := tx.exec(`DELETE FROM requests WHERE run = $1`, id); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM runs WHERE id = $1`, id)
}
