package store

import (
	"context"
	"time"

	"github.com/wf/wf/core/record"
)

// children implements record.Children.
type children struct{ db *database }

// keysPerDeletion bounds how long one transaction of DeleteKeys holds up the other writes.
const keysPerDeletion = 1000

func (s children) Key(ctx context.Context, deployment, name string) (record.ChildKey, error) {
	const query = `SELECT run, step, offered_at FROM child_keys WHERE deployment = $1 AND name = $2`
	key := record.ChildKey{Name: name}
	err := get(s.db.read(ctx), query, args{deployment, []byte(name)}, &key.Run, bytesColumn{&key.Step}, timeColumn{&key.OfferedAt})
	if err != nil {
		return record.ChildKey{}, orNotFound(err, "key", name)
	}
	return key, nil
}

func (s children) RenewKey(ctx context.Context, deployment, name string, offeredAt time.Time) error {
	const statement = `UPDATE child_keys SET offered_at = $3 WHERE deployment = $1 AND name = $2`
	return s.db.write(ctx, func(tx *tx) error {
		err := tx.execOne(statement, deployment, []byte(name), nanos(offeredAt))
		return orNotFound(err, "key", name)
	})
}

func (s children) DeleteKeys(ctx context.Context, before time.Time) error {
	const oldKeys = `FROM child_keys WHERE offered_at < $1 ORDER BY offered_at LIMIT CAST($2 AS BIGINT)`
	for {
		hasOld, err := exists(s.db.read(ctx), `SELECT 1 `+oldKeys, nanos(before), 1)
		if err != nil || !hasOld {
			return err
		}
		err = s.db.write(ctx, func(tx *tx) error {
			return tx.exec(`DELETE FROM child_keys WHERE (deployment, name) IN (SELECT deployment, name `+oldKeys+`)`,
				nanos(before), keysPerDeletion)
		})
		if err != nil {
			return err
		}
	}
}

func (s children) CountUnfinished(ctx context.Context, root string) (int, error) {
	var count int
	err := get(s.db.read(ctx), `SELECT count(*) FROM runs WHERE root = $1 AND ended_at IS NULL`, args{root}, &count)
	return count, err
}

// writeLineage is a statement of its own, so that the insert of a run without a parent has fewer columns.
func writeLineage(tx *tx, n int64, lineage record.Lineage) error {
	if lineage.Parent == "" {
		return nil
	}
	return tx.exec(`UPDATE runs SET parent = $1, root = $2, depth = $3 WHERE n = $4`,
		lineage.Parent, lineage.Root, lineage.Depth, n)
}

// takeChildKey gives ErrConflict if the new run's key is in use. That costs the group
// a rollback, which is rare, since whoever creates the run has just looked for the key.
func takeChildKey(tx *tx, run *record.Run) error {
	const statement = `INSERT INTO child_keys (deployment, name, run, step, offered_at)
		VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`
	key := run.ChildKey
	isNew, err := tx.execChanged(statement, run.Deployment, []byte(key.Name), run.ID, []byte(key.Step), nanos(key.OfferedAt))
	if err == nil && !isNew {
		return conflict("the key %q has started a run of deployment %q", key.Name, run.Deployment)
	}
	return err
}

func deleteChildKeys(tx *tx, deployment string) error {
	return tx.exec(`DELETE FROM child_keys WHERE deployment = $1`, deployment)
}
