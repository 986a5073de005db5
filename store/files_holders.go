package store

import (
	"fmt"
	"slices"

	"github.com/wf/wf/core/record"
)

// A holder is a record that has a file's id in it: a run, a deployment's small state or its vars, a chain,
// an event, a trigger or an artifact. It holds and releases its files in the transaction that writes it.
// A release only makes a file due. files.DeleteExpired then keeps those that have another holder.

// These name the holders. A chain's name is its id.
func runHolder(id string) string           { return "run " + id }
func stateHolder(deployment string) string { return "state " + deployment }
func varsHolder(deployment string) string  { return "vars " + deployment }
func triggerHolder(id string) string       { return "trigger " + id }

func artifactHolder(ref record.ArtifactRef) string {
	return fmt.Sprintf("artifact %s %d", ref.ID, ref.Version)
}

// artifactHolders selects the artifactHolder of each version in a versionRange.
const artifactHolders = `SELECT 'artifact ' || id || ' ' || version FROM artifacts WHERE id = $1 AND version BETWEEN $2 AND $3`

// holdFiles adds only rows of its holder, so a shared write may call it.
func holdFiles(tx *tx, holder string, ids []string) error {
	for _, id := range ids {
		err := tx.exec(`INSERT INTO file_holders (holder, file) VALUES ($1, $2) ON CONFLICT DO NOTHING`, holder, id)
		if err != nil {
			return err
		}
	}
	return nil
}

// releaseFiles releases all the files of one holder.
func releaseFiles(tx *tx, holder string) error {
	return releaseFilesOf(tx, "$1", holder)
}

// releaseFilesOf takes SQL that lists or selects holders. It needs an exclusive write.
func releaseFilesOf(tx *tx, holders string, values ...any) error {
	held := `FROM file_holders WHERE holder IN (` + holders + `)`
	if err := tx.exec(`UPDATE files SET expires_at = 0 WHERE id IN (SELECT file `+held+`)`, values...); err != nil {
		return err
	}
	return tx.exec(`DELETE `+held, values...)
}

// replaceFiles makes ids the only files of a holder.
func replaceFiles(tx *tx, holder string, ids []string) error {
	if err := releaseFiles(tx, holder); err != nil {
		return err
	}
	return holdFiles(tx, holder, ids)
}

// filesIn returns the files that a commit's entries refer to.
func filesIn(entries []record.Entry) []string {
	var ids []string
	for _, entry := range entries {
		ids = append(ids, record.FileIDs(entry.Data)...)
	}
	return ids
}

// requireFiles refuses a new run if a file has been deleted since the run's start was put together.
func requireFiles(tx *tx, run *record.Run) error {
	for _, id := range run.InputFiles {
		stored, err := exists(tx, `SELECT 1 FROM files WHERE id = $1 AND size IS NOT NULL`, id)
		if err != nil {
			return err
		}
		if !stored {
			return &record.MissingFileError{ID: id}
		}
	}
	if err := requireFilesInState(tx, run.Deployment, run.StateFiles); err != nil {
		return err
	}
	if run.RerunOf == "" {
		return nil
	}
	// The earlier run holds the files of the results that a rerun copies.
	err := get(tx, `SELECT 1 FROM runs WHERE id = $1`, args{run.RerunOf}, new(int))
	return orNotFound(err, "run", run.RerunOf)
}

// requireFilesInState gives ErrStale unless the deployment's small state still has all of the ids.
func requireFilesInState(tx *tx, deployment string, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	var state []byte
	if _, err := find(tx, `SELECT state FROM deployments WHERE id = $1`, args{deployment}, &state); err != nil {
		return err
	}
	held := record.FileIDs(state)
	for _, id := range ids {
		if !slices.Contains(held, id) {
			return record.ErrStale
		}
	}
	return nil
}
