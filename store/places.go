package store

import (
	"context"
	"slices"
	"time"

	"github.com/wf/wf/core/record"
)

// Each write that changes a place is exclusive, so the runs of a key have one order for all processes.
// A run that waits for its turn is not due. The write that gives it the turn makes it due, or else,
// if the run has an owner just then, the commit that lets it go.

// places implements record.Places.
type places struct{ db *database }

// The stages of a place. A run counts against the limit at any but the first.
const (
	waitsForTurn = `0`
	hasTurn      = `1`
	isReplaced   = `2`
)

// These select places of the deployment $1 and the key $2.
const (
	placesOfKey    = ` FROM run_places WHERE deployment = $1 AND key = $2`
	waitingPlaces  = placesOfKey + ` AND stage = ` + waitsForTurn
	occupiedPlaces = placesOfKey + ` AND stage > ` + waitsForTurn
)

// placeKey names the runs that take turns with each other.
type placeKey struct{ deployment, key string }

func (k placeKey) args(more ...any) args {
	return append(args{k.deployment, []byte(k.key)}, more...)
}

func (s places) Turn(ctx context.Context, run string) (record.Turn, error) {
	const query = `SELECT deployment, key, stage = ` + hasTurn + ` FROM run_places WHERE run = $1`
	q := s.db.read(ctx)
	var key placeKey
	var turn record.Turn
	if err := get(q, query, args{run}, &key.deployment, bytesColumn{&key.key}, &turn.HasCome); err != nil {
		return turn, orNotFound(err, "the place of the run", run)
	}
	if turn.HasCome {
		return turn, nil
	}
	occupants, err := oldestOccupants(q, key)
	turn.Behind = slices.DeleteFunc(occupants, func(id string) bool { return id == run })
	return turn, err
}

func oldestOccupants(q querier, key placeKey) ([]string, error) {
	return list(q, `SELECT run`+occupiedPlaces+` ORDER BY n LIMIT CAST($3 AS BIGINT)`, key.args(maxUsers), column[string])
}

func (s places) KeepState(ctx context.Context, run record.Run) error {
	return s.db.write(ctx, func(tx *tx) error {
		guard, err := tx.requireOwned(run.ID, run.Epoch)
		if err != nil {
			return err
		}
		if err := requireFilesInState(tx, run.Deployment, run.StateFiles); err != nil {
			return err
		}
		if err := requireCurrentChain(tx, run.Deployment, run.StateChain); err != nil {
			return err
		}
		if err := releaseChainOfRun(tx, run.ID); err != nil {
			return err
		}
		if err := holdChain(tx, guard.n, run.StateChain); err != nil {
			return err
		}
		return holdFiles(tx, runHolder(run.ID), run.StateFiles)
	})
}

// takesPlace reports whether a commit creates a run that needs a place. One that has already ended needs none.
func takesPlace(c *record.Commit) bool {
	return c.Create != nil && c.Create.Place != nil && !c.Create.Status.Ended()
}

// requireFreePlace gives a *record.FullError unless a new run can have its turn at once, or may wait for it.
func requireFreePlace(tx *tx, run *record.Run) error {
	if run.AwaitsTurn {
		return nil
	}
	key := placeKey{run.Deployment, run.Place.Key}
	occupied, err := countOccupied(tx, key)
	if err != nil {
		return err
	}
	// Runs may wait although this one's limit isn't reached, since an earlier version may have had a lower one.
	othersWait, err := exists(tx, `SELECT 1`+waitingPlaces+` LIMIT 1`, key.args()...)
	if err != nil || occupied < run.Place.Limit && !othersWait {
		return err
	}
	full := &record.FullError{}
	if err := get(tx, `SELECT run`+occupiedPlaces+` ORDER BY n LIMIT 1`, key.args(), &full.Run); err != nil {
		return err
	}
	return full
}

func countOccupied(tx *tx, key placeKey) (int, error) {
	var count int
	err := get(tx, `SELECT count(*)`+occupiedPlaces, key.args(), &count)
	return count, err
}

// writePlace follows the write of the run's row, whose number is n.
func writePlace(tx *tx, c *record.Commit, n int64) error {
	switch {
	case takesPlace(c):
		return takePlace(tx, c.Create, n)
	case c.LeavesPlace:
		return leavePlace(tx, c.Run, c.State.UpdatedAt)
	case c.State != nil && c.State.AwaitsTurn:
		hasCome, err := exists(tx, `SELECT 1 FROM run_places WHERE run = $1 AND stage = `+hasTurn, c.Run)
		if err != nil || !hasCome {
			return err
		}
		return makeDue(tx, c.Run, c.Epoch, c.State.UpdatedAt)
	}
	return nil
}

func takePlace(tx *tx, run *record.Run, n int64) error {
	const statement = `INSERT INTO run_places (deployment, key, run, n, max_runs, stage)
		VALUES ($1, $2, $3, $4, $5, ` + waitsForTurn + `)`
	key := placeKey{run.Deployment, run.Place.Key}
	if err := tx.exec(statement, key.args(run.ID, n, run.Place.Limit)...); err != nil {
		return err
	}
	if run.Place.Replacement != nil {
		if err := replaceOldest(tx, key, run.Place); err != nil {
			return err
		}
	}
	return giveTurns(tx, key, run.UpdatedAt)
}

// replaceOldest posts the place's request to each run of the key but the newest that its limit allows.
func replaceOldest(tx *tx, key placeKey, place *record.Place) error {
	ids, err := list(tx, `SELECT run`+placesOfKey+` AND stage < `+isReplaced+` ORDER BY n`, key.args(), column[string])
	if err != nil {
		return err
	}
	excess := max(len(ids)-place.Limit, 0)
	for _, id := range ids[:excess] {
		if err := tx.exec(`UPDATE run_places SET stage = `+isReplaced+` WHERE run = $1`, id); err != nil {
			return err
		}
		if err := postRequest(tx, record.Request{ID: "replace " + id, Run: id, Data: place.Replacement}); err != nil {
			return err
		}
	}
	return nil
}

func leavePlace(tx *tx, run string, now time.Time) error {
	var key placeKey
	found, err := find(tx, `SELECT deployment, key FROM run_places WHERE run = $1`, args{run}, &key.deployment, bytesColumn{&key.key})
	if err != nil || !found {
		return err
	}
	if err := tx.exec(`DELETE FROM run_places WHERE run = $1`, run); err != nil {
		return err
	}
	return giveTurns(tx, key, now)
}

// giveTurns lets the oldest waiting runs of a key go on, as far as their limits allow.
// They are due from now, so that a long wait puts them before no run of another key.
func giveTurns(tx *tx, key placeKey, now time.Time) error {
	// The epoch is 0 for a run that has an owner, or is due already.
	const oldestWaiting = `SELECT run, max_runs,
		coalesce((SELECT epoch FROM runs WHERE runs.n = run_places.n AND owner IS NULL AND ready_at IS NULL), 0)` +
		waitingPlaces + ` ORDER BY n LIMIT 1`
	occupied, err := countOccupied(tx, key)
	if err != nil {
		return err
	}
	for ; ; occupied++ {
		var run string
		var limit int
		var epoch int64
		found, err := find(tx, oldestWaiting, key.args(), &run, &limit, &epoch)
		if err != nil || !found || occupied >= limit {
			return err
		}
		if err := tx.exec(`UPDATE run_places SET stage = `+hasTurn+` WHERE run = $1`, run); err != nil {
			return err
		}
		if epoch == 0 {
			continue
		}
		if err := makeDue(tx, run, epoch, now); err != nil {
			return err
		}
	}
}
