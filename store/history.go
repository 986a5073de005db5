package store

import (
	"context"
	"fmt"
	"math"

	"github.com/wf/wf/core/record"
)

// history implements record.History. Only putDeployment adds to it.
type history struct{ db *database }

// historyColumns goes with historyFields.
const historyColumns = deploymentColumns + `, restores, entry`

func historyFields(e *record.HistoryEntry) []any {
	return append(deploymentFields(&e.Deployment), &e.Restores, &e.Number)
}

func (s history) List(ctx context.Context, deployment string, from, limit int) ([]record.HistoryEntry, error) {
	return listHistory(s.db.read(ctx), deployment, from, limit)
}

func listHistory(q querier, deployment string, from, limit int) ([]record.HistoryEntry, error) {
	const query = `SELECT ` + historyColumns + ` FROM deployment_history
		WHERE id = $1 AND entry <= $2 ORDER BY entry DESC LIMIT CAST($3 AS BIGINT)`
	highest := int64(from)
	if from == 0 {
		highest = math.MaxInt64
	}
	return list(q, query, args{deployment, highest, limit}, historyFields)
}

// addToHistory adds an entry, unless the latest one says the same. It needs an exclusive write.
func addToHistory(tx *tx, d record.Deployment) error {
	latest, err := listHistory(tx, d.ID, 0, 1)
	if err != nil {
		return err
	}
	if d.IfLatest != 0 && (len(latest) == 0 || latest[0].Number != d.IfLatest) {
		return fmt.Errorf("%w: entry %d is not the latest in the history of %s", record.ErrConflict, d.IfLatest, d.ID)
	}
	number := 1
	if len(latest) > 0 {
		if latest[0].SameAs(d) {
			return nil
		}
		number = latest[0].Number + 1
	}
	// A rollback may need the files of any entry, so they are held until the history is deleted.
	if err := holdFiles(tx, varsHolder(d.ID), record.FileIDs(d.Vars)); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO deployment_history (`+historyColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		append(deploymentValues(d), d.Restores, number)...)
}

func deleteHistory(tx *tx, deployment string) error {
	if err := releaseFiles(tx, varsHolder(deployment)); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM deployment_history WHERE id = $1`, deployment)
}
