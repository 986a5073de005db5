package store

import (
	"context"
	"time"

	"github.com/wf/wf/core/record"
)

// A wait is woken by the write that stores an event, or by the commit that sets the wait if the event
// came first. Its run is then made due, by that write or by the commit that lets the run go. An owner polls instead.

// wakeWaits wakes the waits for a topic, and counts them. It needs an exclusive write.
func wakeWaits(tx *tx, topic record.Topic, now time.Time) (int, error) {
	const ofTopic = ` WHERE name = $1 AND key = $2`
	values := args{topic.Name, []byte(topic.Key)}
	// The epoch is 0 for a run that has an owner, or is due already.
	const query = `SELECT run, coalesce((SELECT epoch FROM runs WHERE id = run AND owner IS NULL AND ready_at IS NULL), 0)
		FROM event_waits` + ofTopic
	waiting, err := list(tx, query, values, func(r *record.Run) []any { return []any{&r.ID, &r.Epoch} })
	if err != nil || len(waiting) == 0 {
		return 0, err
	}
	isOwnerConcerned := false
	for _, run := range waiting {
		if run.Epoch == 0 {
			isOwnerConcerned = true
		} else if err := makeDue(tx, run.ID, run.Epoch, now); err != nil {
			return 0, err
		}
	}
	if isOwnerConcerned {
		tx.announcer.AnnounceRequest()
	}
	return len(waiting), tx.exec(`UPDATE event_waits SET woken = TRUE`+ofTopic, values...)
}

// makeDue puts a run that has no owner into the queue, and leaves its status as it is.
func makeDue(tx *tx, run string, epoch int64, now time.Time) error {
	tx.announcer.AnnounceRelease(run, epoch, record.RunState{Status: record.Queued, UpdatedAt: now})
	return tx.exec(`UPDATE runs SET ready_at = $2, wake_at = $2 WHERE id = $1 AND ready_at IS NULL`, run, nanos(now))
}

// writeEventWaits follows the write of the run's row. It touches only rows of that run, so a shared write may call it.
func writeEventWaits(tx *tx, c *record.Commit) error {
	state := c.State
	if c.Create != nil {
		state = &c.Create.RunState
	}
	if state != nil && state.Status.Ended() {
		if err := tx.exec(`DELETE FROM event_waits WHERE run = $1`, c.Run); err != nil {
			return err
		}
		return tx.exec(`DELETE FROM event_holders WHERE run = $1`, c.Run)
	}
	if err := changeEventWaits(tx, c.Run, c.EventWaits); err != nil {
		return err
	}
	if keepsOwner := state == nil || state.Owned; keepsOwner {
		return nil
	}
	isWoken, err := exists(tx, `SELECT 1 FROM event_waits WHERE run = $1 AND woken LIMIT 1`, c.Run)
	if err != nil || !isWoken {
		return err
	}
	return makeDue(tx, c.Run, max(c.Epoch, 1), state.UpdatedAt)
}

func changeEventWaits(tx *tx, run string, changes *record.EventWaits) error {
	for name, after := range changes.Holds {
		if err := tx.exec(`INSERT INTO event_holders (run, name, after_seq) VALUES ($1, $2, $3)`, run, name, after); err != nil {
			return err
		}
	}
	for _, topic := range changes.Remove {
		err := tx.exec(`DELETE FROM event_waits WHERE run = $1 AND name = $2 AND key = $3`, run, topic.Name, []byte(topic.Key))
		if err != nil {
			return err
		}
	}
	const setWait = `INSERT INTO event_waits (name, key, run, woken)
		VALUES ($1, $2, $4, (SELECT 1` + eventsAfter + ` LIMIT 1) IS NOT NULL)
		ON CONFLICT (run, name, key) DO UPDATE SET woken = excluded.woken`
	for _, wait := range changes.Set {
		if err := tx.exec(setWait, wait.Name, []byte(wait.Key), wait.Seen, run); err != nil {
			return err
		}
	}
	return nil
}

// WokenRuns begins with the runs of this process, since one event may have woken a million others.
func (s events) WokenRuns(ctx context.Context) ([]string, error) {
	query := `SELECT id FROM runs WHERE owner = $1 AND ` + s.db.backend.RunMayBeOwned() + `
		AND (SELECT 1 FROM event_waits WHERE run = runs.id AND woken LIMIT 1) IS NOT NULL`
	return list(s.db.read(ctx), query, args{s.db.backend.Self()}, column[string])
}

func (s events) WokenTopics(ctx context.Context, run string) ([]record.Topic, error) {
	return list(s.db.read(ctx), `SELECT name, key FROM event_waits WHERE run = $1 AND woken`, args{run},
		func(t *record.Topic) []any { return []any{&t.Name, bytesColumn{&t.Key}} })
}
