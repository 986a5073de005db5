package store

import (
	"context"
	"time"

	"github.com/wf/wf/core/record"
)

// calls implements record.Calls.
type calls struct{ db *database }

func (s calls) Put(ctx context.Context, call record.Call) error {
	return s.db.writeShared(ctx, func(tx *tx) error {
		return tx.exec(`INSERT INTO calls (id, made_at, bytes, data) VALUES ($1, $2, $3, $4)`,
			call.ID, nanos(call.At), len(call.Data), call.Data)
	})
}

func (s calls) Get(ctx context.Context, id string) (record.Call, error) {
	call := record.Call{ID: id}
	err := get(s.db.read(ctx), `SELECT made_at, data FROM calls WHERE id = $1`,
		args{id}, timeColumn{&call.At}, &call.Data)
	if err != nil {
		return record.Call{}, orNotFound(err, "call", id)
	}
	return call, nil
}

// surplusCalls selects the calls that were made before $1, and those that don't
// fit when the newest are kept up to a count of $2 and a size of $3.
const surplusCalls = `SELECT n FROM (
		SELECT n, made_at, count(*) OVER newer AS calls, sum(bytes) OVER newer AS total
		FROM calls WINDOW newer AS (ORDER BY n DESC)
	) AS ranked WHERE made_at < $1 OR calls > $2 OR total > $3`

// Prune reads first, so that it takes the write lock only if there is something to delete.
func (s calls) Prune(ctx context.Context, before time.Time, count, bytes int) error {
	limits := args{nanos(before), count, bytes}
	var hasSurplus bool
	if err := get(s.db.read(ctx), `SELECT EXISTS (`+surplusCalls+`)`, limits, &hasSurplus); err != nil {
		return err
	}
	if !hasSurplus {
		return nil
	}
	return s.db.write(ctx, func(tx *tx) error {
		return tx.exec(`DELETE FROM calls WHERE n IN (`+surplusCalls+`)`, limits...)
	})
}
