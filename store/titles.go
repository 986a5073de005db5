package store

import "github.com/wf/wf/core/record"

// writeTitle is a statement of its own, so that a run without a title pays nothing for it.
func writeTitle(tx *tx, n int64, run *record.Run) error {
	if run.Title == "" {
		return nil
	}
	return tx.exec(`UPDATE runs SET title = $1 WHERE n = $2`, run.Title, n)
}
