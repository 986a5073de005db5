package store

import "context"

// snapshots implements record.Snapshots.
type snapshots struct{ db *database }

func (s snapshots) Get(ctx context.Context, run string) ([]byte, error) {
	const query = `SELECT data FROM snapshots WHERE run = (SELECT n FROM runs WHERE id = $1)`
	var data []byte
	if _, err := find(s.db.read(ctx), query, args{run}, &data); err != nil {
		return nil, err
	}
	return data, nil
}

// writeSnapshot replaces the snapshot of the run with that row number, unless data is nil.
func writeSnapshot(tx *tx, run int64, data []byte) error {
	if data == nil {
		return nil
	}
	return tx.exec(`INSERT INTO snapshots (run, data) VALUES ($1, $2) ON CONFLICT (run) DO UPDATE SET data = excluded.data`, run, data)
}

// deleteSnapshot must come before the run's row is deleted.
func deleteSnapshot(tx *tx, run string) error {
	return tx.exec(`DELETE FROM snapshots WHERE run = (SELECT n FROM runs WHERE id = $1)`, run)
}
