package store

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/wf/wf/core/record"
)

// A run without an owner becomes due in one of two ways, and each has an index.
// If ready_at is set, the run is due at once, and the time only gives the order.
// Otherwise it is on a timer, and is due at wake_at.
const onTimer = `wake_at IS NOT NULL AND owner IS NULL AND ready_at IS NULL`

// owners implements record.Owners by polling. A poll that finds nothing to do
// only reads, so that idle processes don't compete for the write lock.
type owners struct {
	db *database

	dueRunsQuery string
	nextDueQuery string
}

func newOwners(db *database) *owners {
	supported := db.backend.RunIsSupported()
	ready := `ready_at IS NOT NULL AND ` + supported
	timer := onTimer + ` AND ` + supported
	return &owners{
		db: db,
		dueRunsQuery: `SELECT id, ready_at AS due, n FROM runs WHERE ` + ready + `
			UNION ALL SELECT id, wake_at, n FROM runs WHERE ` + timer + ` AND wake_at <= $2
			ORDER BY due, n LIMIT CAST($3 AS BIGINT)`,
		nextDueQuery: `SELECT
			(SELECT ready_at FROM runs WHERE ` + ready + ` ORDER BY ready_at LIMIT 1),
			(SELECT wake_at FROM runs WHERE ` + timer + ` ORDER BY wake_at LIMIT 1)`,
	}
}

func (o *owners) Claim(ctx context.Context, id string) (record.Run, error) {
	self, err := o.db.backend.Join()
	if err != nil {
		return record.Run{}, err
	}
	var run record.Run
	err = o.db.write(ctx, func(tx *tx) (err error) {
		if err := o.requireClaimable(tx, id); err != nil {
			return err
		}
		run, err = claimRun(tx, id, self)
		return err
	})
	if err != nil {
		return record.Run{}, err
	}
	return run, nil
}

// requireClaimable gives ErrConflict unless this process may take the run. It
// evicts an owner that is dead, and releases all of that owner's runs.
func (o *owners) requireClaimable(tx *tx, id string) error {
	var owner sql.NullString
	var status record.Status
	var needs []string
	err := get(tx, `SELECT owner, status, needs FROM runs WHERE id = $1`,
		args{id}, &owner, &status, needsColumn{&needs})
	if err != nil {
		return orNotFound(err, "run", id)
	}
	if status.Ended() {
		return conflict("run %q has ended", id)
	}
	if missing := o.db.features.missing(needs); len(missing) > 0 {
		return conflict("run %q needs features that this wf lacks (%s)", id, strings.Join(missing, ", "))
	}
	if !owner.Valid {
		return nil
	}
	evicted, err := o.evictIfDead(tx, owner.String)
	if err != nil {
		return err
	}
	if !evicted {
		return conflict("run %q has an owner", id)
	}
	_, err = o.releaseRunsOf(tx, owner.String)
	return err
}

// evictIfDead reports whether the owner's runs may be taken.
func (o *owners) evictIfDead(tx *tx, owner string) (bool, error) {
	if owner == o.db.backend.Self() {
		return false, nil
	}
	evicted, err := o.db.backend.Evict(owner)
	if evicted || err != nil {
		tx.dirty = true // The backend may have written in the transaction.
	}
	return evicted, err
}

// claimRun makes self the owner at the next epoch, which shuts out the former owner.
func claimRun(tx *tx, id, self string) (record.Run, error) {
	delete(tx.ownedRuns, id)
	err := tx.exec(`UPDATE runs SET owner = $2, epoch = epoch + 1, ready_at = NULL WHERE id = $1`, id, self)
	if err != nil {
		return record.Run{}, err
	}
	return getRun(tx, id)
}

func (o *owners) ClaimDue(ctx context.Context, now time.Time, limit int) ([]record.Run, error) {
	first, err := o.dueRuns(o.db.read(ctx), now, 1)
	if err != nil {
		return nil, err
	}
	if len(first) == 0 || limit <= 0 {
		return nil, nil
	}
	self, err := o.db.backend.Join()
	if err != nil {
		return nil, err
	}
	var claimed []record.Run
	err = o.db.write(ctx, func(tx *tx) error {
		ids, err := o.dueRuns(tx, now, limit)
		if err != nil {
			return err
		}
		claimed = make([]record.Run, len(ids))
		for i, id := range ids {
			claimed[i], err = claimRun(tx, id, self)
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return claimed, nil
}

// dueRuns returns the ids of up to limit due runs that this process supports, longest due first.
func (o *owners) dueRuns(q querier, now time.Time, limit int) ([]string, error) {
	values := args{o.db.features.parameter(), nanos(now), limit}
	return list(q, o.dueRunsQuery, values, func(id *string) []any {
		return []any{id, new(int64), new(int64)} // The other columns only give the order.
	})
}

// NextDue gives a time in the past while a run is due whatever the clock says.
func (o *owners) NextDue(ctx context.Context) (time.Time, error) {
	var ready, timer time.Time
	err := get(o.db.read(ctx), o.nextDueQuery, args{o.db.features.parameter()}, timeColumn{&ready}, timeColumn{&timer})
	if err != nil {
		return time.Time{}, err
	}
	if ready.IsZero() {
		return timer, nil
	}
	if ready.After(time.Now()) { // The clock was set back.
		ready = time.Unix(0, 0).UTC()
	}
	if !timer.IsZero() && timer.Before(ready) {
		return timer, nil
	}
	return ready, nil
}

// ReleaseOrphans also releases runs that need a newer wf, since that reads no journal.
func (o *owners) ReleaseOrphans(ctx context.Context) (int, error) {
	dead, err := o.deadOwners(ctx)
	if err != nil {
		return 0, err
	}
	if len(dead) == 0 {
		return 0, nil
	}
	var released int
	err = o.db.write(ctx, func(tx *tx) error {
		released = 0
		for _, owner := range dead {
			evicted, err := o.evictIfDead(tx, owner)
			if err != nil {
				return err
			}
			if !evicted { // It has come back.
				continue
			}
			count, err := o.releaseRunsOf(tx, owner)
			if err != nil {
				return err
			}
			released += count
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return released, nil
}

// releaseRunsOf makes a dead owner's runs due at once, notes the death in each, and counts them.
func (o *owners) releaseRunsOf(tx *tx, owner string) (int, error) {
	clear(tx.ownedRuns)
	ofOwner := `owner = $1 AND ` + o.db.backend.RunMayBeOwned()
	orphans, err := list(tx, `SELECT id, epoch, updated_at FROM runs WHERE `+ofOwner, args{owner},
		func(r *record.Run) []any { return []any{&r.ID, &r.Epoch, timeColumn{&r.UpdatedAt}} })
	if err != nil {
		return 0, err
	}
	for _, run := range orphans {
		// Whatever its status, an orphan needs an owner at once, as a queued run does.
		due := record.RunState{Status: record.Queued, UpdatedAt: run.UpdatedAt}
		tx.announcer.AnnounceRelease(run.ID, run.Epoch, due)
	}
	err = tx.exec(`UPDATE runs SET owner = NULL, ready_at = coalesce(updated_at, 0), wake_at = coalesce(updated_at, 0),
		deaths = deaths + 1, died_alone = $2 WHERE `+ofOwner, owner, len(orphans) == 1)
	if err != nil {
		return 0, err
	}
	return len(orphans), nil
}

// writeDeaths does nothing for nil.
func writeDeaths(tx *tx, run int64, deaths *record.Deaths) error {
	if deaths == nil {
		return nil
	}
	return tx.exec(`UPDATE runs SET deaths = $2, died_alone = $3, trials = $4 WHERE n = $1`,
		run, deaths.Count, deaths.Alone, deaths.Trials)
}

// deadOwners returns the other processes that own runs and are not alive.
func (o *owners) deadOwners(ctx context.Context) ([]string, error) {
	query := `SELECT DISTINCT owner FROM runs WHERE owner <> $1 AND ` + o.db.backend.RunMayBeOwned()
	others, err := list(o.db.read(ctx), query, args{o.db.backend.Self()}, column[string])
	if err != nil {
		return nil, err
	}
	var dead []string
	for _, owner := range others {
		alive, err := o.db.backend.Alive(owner)
		if err != nil {
			return nil, err
		}
		if !alive {
			dead = append(dead, owner)
		}
	}
	return dead, nil
}
