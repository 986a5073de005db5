package store

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/wf/wf/core/record"
)

// presence tells which owners are alive.
type presence interface {
	// Join makes this store an owner, if it is none yet, and returns its name.
	Join() (string, error)
	// Self is that name, or "" before Join.
	Self() string
	Alive(owner string) (bool, error)
	// Depose is called in a transaction that is alone, and reports whether that may take the owner's runs.
	Depose(owner string) (bool, error)
}

type owners struct {
	db       *database
	presence presence
}

// onTimer selects the runs that only the clock makes due.
const onTimer = `wake_at IS NOT NULL AND owner IS NULL AND ready_at IS NULL`

func (o owners) Claim(ctx context.Context, id string) (record.Run, error) {
	self, err := o.presence.Join()
	if err != nil {
		return record.Run{}, err
	}
	var run record.Run
	err = o.db.write(ctx, func(tx *tx) (err error) {
		if err := o.checkFree(tx, id); err != nil {
			return err
		}
		run, err = claim(tx, id, self)
		return err
	})
	return unless(err, run)
}

func (o owners) checkFree(tx *tx, id string) error {
	var owner sql.NullString
	var status record.Status
	var needs []string
	if err := get(tx, `SELECT owner, status, needs FROM runs WHERE id = $1`, args{id}, &owner, &status, needsColumn{&needs}); err != nil {
		return named(err, "run", id)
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
	deposed, err := o.depose(tx, owner.String)
	if err == nil && !deposed {
		return conflict("run %q has an owner", id)
	}
	return err
}

func (o owners) depose(tx *tx, owner string) (bool, error) {
	if owner == o.presence.Self() {
		return false, nil
	}
	deposed, err := o.presence.Depose(owner)
	tx.touched = tx.touched || deposed || err != nil
	return deposed, err
}

func claim(tx *tx, id, self string) (record.Run, error) {
	delete(tx.held, id)
	if err := tx.exec(`UPDATE runs SET owner = $2, epoch = epoch + 1, ready_at = NULL WHERE id = $1`, id, self); err != nil {
		return record.Run{}, err
	}
	return getRun(tx, id)
}

func (o owners) ClaimDue(ctx context.Context, now time.Time, limit int) ([]record.Run, error) {
	if ids, err := o.dueRuns(o.db.read(ctx), now, 1); len(ids) == 0 || limit <= 0 {
		return nil, err
	}
	self, err := o.presence.Join()
	if err != nil {
		return nil, err
	}
	var claimed []record.Run
	err = o.db.write(ctx, func(tx *tx) error {
		ids, err := o.dueRuns(tx, now, limit)
		claimed = make([]record.Run, len(ids))
		for i := 0; i < len(ids) && err == nil; i++ {
			claimed[i], err = claim(tx, ids[i], self)
		}
		return err
	})
	return unless(err, claimed)
}

func (o owners) dueRuns(q querier, now time.Time, limit int) ([]string, error) {
	supported := o.db.backend.RunIsSupported()
	return list(q, `SELECT id, ready_at AS due, n FROM runs WHERE ready_at IS NOT NULL AND `+supported+`
		UNION ALL SELECT id, wake_at, n FROM runs WHERE `+onTimer+` AND wake_at <= $2 AND `+supported+`
		ORDER BY due, n LIMIT CAST($3 AS BIGINT)`, args{o.db.features.parameter(), nanos(now), limit},
		func(id *string) []any { return []any{id, new(int64), new(int64)} })
}

// NextDue gives a time in the past while a run is due whatever the clock says.
func (o owners) NextDue(ctx context.Context) (time.Time, error) {
	var ready, timer time.Time
	supported := o.db.backend.RunIsSupported()
	err := get(o.db.read(ctx), `SELECT (SELECT ready_at FROM runs WHERE ready_at IS NOT NULL AND `+supported+` ORDER BY ready_at LIMIT 1),
		(SELECT wake_at FROM runs WHERE `+onTimer+` AND `+supported+` ORDER BY wake_at LIMIT 1)`, args{o.db.features.parameter()}, timeColumn{&ready}, timeColumn{&timer})
	if ready.After(time.Now()) { // the clock was set back
		ready = time.Unix(0, 0).UTC()
	}
	if ready.IsZero() || !timer.IsZero() && timer.Before(ready) {
		return timer, err
	}
	return ready, err
}

func (o owners) ReleaseOrphans(ctx context.Context) (int, error) {
	dead, err := o.deadOwners(ctx)
	if len(dead) == 0 {
		return 0, err
	}
	var released int
	err = o.db.write(ctx, func(tx *tx) error {
		released = 0
		clear(tx.held)
		for _, owner := range dead {
			deposed, err := o.depose(tx, owner)
			if deposed {
				var count int
				count, err = releaseAll(tx, owner)
				released += count
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return unless(err, released)
}

// releaseAll makes an owner's runs due at once, and counts them.
func releaseAll(tx *tx, owner string) (int, error) {
	orphans, err := list(tx, `SELECT id, epoch, updated_at FROM runs WHERE owner = $1`, args{owner},
		func(r *record.Run) []any { return []any{&r.ID, &r.Epoch, timeColumn{&r.UpdatedAt}} })
	if err != nil {
		return 0, err
	}
	for _, run := range orphans {
		tx.release(run.ID, run.Epoch, &record.RunState{Status: record.Queued, UpdatedAt: run.UpdatedAt})
	}
	return len(orphans), tx.exec(`UPDATE runs SET owner = NULL, ready_at = coalesce(updated_at, 0),
		wake_at = coalesce(updated_at, 0) WHERE owner = $1`, owner)
}

func (o owners) deadOwners(ctx context.Context) ([]string, error) {
	others, err := list(o.db.read(ctx), `SELECT DISTINCT owner FROM runs WHERE owner IS NOT NULL AND owner <> $1`,
		args{o.presence.Self()}, column[string])
	var dead []string
	for _, owner := range others {
		if alive, err := o.presence.Alive(owner); err != nil {
			return nil, err
		} else if !alive {
			dead = append(dead, owner)
		}
	}
	return dead, err
}
