package store

import (
	"context"
	"time"

	"github.com/wf/wf/core/record"
)

type calls struct{ db *database }

func (c calls) Put(ctx context.Context, call record.Call) error {
	return c.db.writeBeside(ctx, func(tx *tx) error {
		return tx.exec(`INSERT INTO calls (id, made_at, bytes, data) VALUES ($1, $2, $3, $4)`, call.ID, nanos(call.At), len(call.Data), call.Data)
	})
}

func (c calls) Get(ctx context.Context, id string) (record.Call, error) {
	call := record.Call{ID: id}
	err := get(c.db.read(ctx), `SELECT made_at, data FROM calls WHERE id = $1`, args{id}, timeColumn{&call.At}, &call.Data)
	return call, named(err, "call", id)
}

func (c calls) Prune(ctx context.Context, before time.Time, count, bytes int) error {
	const surplus = `SELECT n FROM (
		SELECT n, made_at, count(*) OVER newer AS calls, sum(bytes) OVER newer AS total FROM calls WINDOW newer AS (ORDER BY n DESC)
	) AS ranked WHERE made_at < $1 OR calls > $2 OR total > $3`
	var found bool
	if err := get(c.db.read(ctx), `SELECT EXISTS (`+surplus+`)`, args{nanos(before), count, bytes}, &found); err != nil || !found {
		return err
	}
	return c.db.write(ctx, func(tx *tx) error {
		return tx.exec(`DELETE FROM calls WHERE n IN (`+surplus+`)`, nanos(before), count, bytes)
	})
}
