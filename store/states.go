package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/wf/wf/core/record"
)

// states implements record.States. Each write that touches a chain is exclusive,
// so no chain is deleted while another process begins to refer to it.
type states struct{ db *database }

func (s states) Read(ctx context.Context, chain string, first, last int) ([][]byte, error) {
	const query = `SELECT data FROM state_rows WHERE chain = $1 AND seq BETWEEN $2 AND $3 ORDER BY seq`
	rows, err := list(s.db.read(ctx), query, args{chain, first, last}, column[[]byte])
	if err != nil {
		return nil, err
	}
	if len(rows) != last-first+1 {
		return nil, notFound("the stored state", fmt.Sprint(chain, "/", last))
	}
	return rows, nil
}

func (s states) Write(ctx context.Context, deployment string, persist func([]byte) ([]byte, error), row *record.StateRow) error {
	return s.db.write(ctx, func(tx *tx) error {
		next, err := nextDeploymentState(tx, deployment, persist, row)
		if err != nil {
			return err
		}
		if next == nil {
			return notFound("deployment", deployment)
		}
		return next.write(tx)
	})
}

// stateWrite is a change of a deployment's state that nothing can refuse any more.
type stateWrite struct {
	deployment string
	state      []byte
	row        *record.StateRow
	// oldChain is the deployment's chain before the write, or "".
	oldChain string
	// oldFiles are those in the deployment's row before the write.
	oldFiles []string
}

// nextDeploymentState passes a deployment's stored state through persist. It writes
// nothing, and returns nil if persist is nil or the deployment is gone.
func nextDeploymentState(tx *tx, id string, persist func([]byte) ([]byte, error), row *record.StateRow) (*stateWrite, error) {
	if persist == nil {
		return nil, nil
	}
	next := &stateWrite{deployment: id, row: row}
	var stored []byte
	found, err := find(tx, `SELECT state, coalesce(state_chain, '') FROM deployments WHERE id = $1`, args{id}, &stored, &next.oldChain)
	if err != nil || !found {
		return nil, err
	}
	next.oldFiles = record.FileIDs(stored)
	next.state, err = persist(stored)
	if err != nil {
		return nil, err
	}
	return next, nil
}

func (w *stateWrite) write(tx *tx) error {
	var chain any
	if w.row != nil {
		chain = w.row.Chain
		err := tx.exec(`INSERT INTO state_rows (chain, seq, data) VALUES ($1, $2, $3)`, chain, int64(w.row.Seq), w.row.Data)
		if err != nil {
			return err
		}
		if err := holdFiles(tx, w.row.Chain, record.FileIDs(w.row.Data)); err != nil {
			return err
		}
	}
	if ids := record.FileIDs(w.state); !slices.Equal(ids, w.oldFiles) {
		if err := replaceFiles(tx, stateHolder(w.deployment), ids); err != nil {
			return err
		}
	}
	if leavesChain := w.oldChain != "" && chain != w.oldChain; leavesChain {
		if err := releaseChainOfDeployment(tx, w.deployment); err != nil {
			return err
		}
	}
	return tx.exec(`UPDATE deployments SET state = $2, state_chain = $3 WHERE id = $1`, w.deployment, w.state, chain)
}

// requireChain gives ErrStale if the chain that a new run starts from has been deleted. It takes "" for none.
func requireChain(tx *tx, chain string) error {
	if chain == "" {
		return nil
	}
	found, err := exists(tx, `SELECT 1 FROM state_rows WHERE chain = $1 AND seq = 0`, chain)
	if err == nil && !found {
		return record.ErrStale
	}
	return err
}

// requireCurrentChain gives ErrStale unless the chain is the deployment's. It takes "" for none.
func requireCurrentChain(tx *tx, deployment, chain string) error {
	if chain == "" {
		return nil
	}
	found, err := exists(tx, `SELECT 1 FROM deployments WHERE id = $1 AND state_chain = $2`, deployment, chain)
	if err == nil && !found {
		return record.ErrStale
	}
	return err
}

// holdChain keeps a chain for the run with that row number. It takes "" for none.
func holdChain(tx *tx, run int64, chain string) error {
	if chain == "" {
		return nil
	}
	return tx.exec(`INSERT INTO state_readers (run, chain) VALUES ($1, $2)`, run, chain)
}

// releaseChainOfDeployment deletes a deployment's chain, unless a run holds it.
// It must come before the deployment's row is changed or deleted.
func releaseChainOfDeployment(tx *tx, id string) error {
	return deleteChain(tx, `SELECT state_chain FROM deployments
		WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM state_readers WHERE chain = deployments.state_chain)`, id)
}

// releaseChainOfRun deletes the chain that a run holds, unless another run
// or a deployment does too. It must come before the run's row is deleted.
func releaseChainOfRun(tx *tx, id string) error {
	err := deleteChain(tx, `SELECT own.chain FROM state_readers own
		WHERE own.run = (SELECT n FROM runs WHERE id = $1)
			AND NOT EXISTS (SELECT 1 FROM state_readers other WHERE other.chain = own.chain AND other.run <> own.run)
			AND NOT EXISTS (SELECT 1 FROM deployments WHERE state_chain = own.chain)`, id)
	if err != nil {
		return err
	}
	return tx.exec(`DELETE FROM state_readers WHERE run = (SELECT n FROM runs WHERE id = $1)`, id)
}

// deleteChain deletes the chain that a query selects, if any, and releases its files. The query's $1 is id.
func deleteChain(tx *tx, query, id string) error {
	if err := releaseFilesOf(tx, query, id); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM state_rows WHERE chain = (`+query+`)`, id)
}
