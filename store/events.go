package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/wf/wf/core/record"
)

// events implements record.Events. The waits are in events_waits.go.
type events struct{ db *database }

const (
	eventColumns = `seq, name, key, sent_at, sent_by, run, woke, payload`
	latestEvent  = `SELECT coalesce((SELECT latest FROM serials WHERE kind = 'event' AND id = ''), 0)`
	// maxListedBytes ends a list of events, which could otherwise hold a thousand of the largest payloads.
	maxListedBytes = 8 << 20
)

func eventFields(e *record.Event) []any {
	return []any{&e.Seq, &e.Name, bytesColumn{&e.Key}, timeColumn{&e.SentAt}, &e.SentBy, &e.Run, &e.Woke, &e.Payload}
}

func eventHolder(seq int64) string { return "event " + strconv.FormatInt(seq, 10) }

// Send is an exclusive write. So a run's commit either comes before it and has its waits woken, or comes after and finds the event.
func (s events) Send(ctx context.Context, event record.Event) (stored record.Event, isRepeat bool, err error) {
	fileIDs := record.FileIDs(event.Payload)
	err = s.db.write(ctx, func(tx *tx) (err error) {
		if event.OnceKey != "" {
			const query = `SELECT ` + eventColumns + ` FROM events WHERE once_key = $1`
			isRepeat, err = find(tx, query, args{[]byte(event.OnceKey)}, eventFields(&stored)...)
			if isRepeat || err != nil {
				return err
			}
		}
		stored = event
		if err := insertEvent(tx, &stored); err != nil {
			return err
		}
		return holdFiles(tx, eventHolder(stored.Seq), fileIDs)
	})
	if err != nil {
		return record.Event{}, false, err
	}
	return stored, isRepeat, nil
}

// insertEvent sets the event's Seq and Woke.
func insertEvent(tx *tx, e *record.Event) error {
	var latest int64
	if err := get(tx, latestEvent, nil, &latest); err != nil {
		return err
	}
	e.Seq = max(latest+1, e.SentAt.UnixMicro())
	woke, err := wakeWaits(tx, e.Topic, e.SentAt)
	if err != nil {
		return err
	}
	e.Woke = woke
	err = tx.exec(`INSERT INTO serials (kind, id, latest) VALUES ('event', '', $1)
		ON CONFLICT (kind, id) DO UPDATE SET latest = $1`, e.Seq)
	if err != nil {
		return err
	}
	return tx.exec(`INSERT INTO events (`+eventColumns+`, once_key) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		e.Seq, e.Name, []byte(e.Key), nanos(e.SentAt), e.SentBy, e.Run, e.Woke, e.Payload, optionalBytes(e.OnceKey))
}

func (s events) Latest(ctx context.Context) (int64, error) {
	var latest int64
	err := get(s.db.read(ctx), latestEvent, nil, &latest)
	return latest, err
}

// eventsAfter selects the events of the topic $1, $2 whose seq is above $3, oldest first.
// Written as a range of rows, it fits only the index events_by_topic, whatever the statistics say.
const eventsAfter = ` FROM events WHERE name = $1 AND (key, seq) > ($2, $3) AND key <= $2 ORDER BY key, seq`

func (s events) Next(ctx context.Context, topic record.Topic, after int64) (record.Event, error) {
	var event record.Event
	const query = `SELECT ` + eventColumns + eventsAfter + ` LIMIT 1`
	err := get(s.db.read(ctx), query, args{topic.Name, []byte(topic.Key), after}, eventFields(&event)...)
	if errors.Is(err, sql.ErrNoRows) {
		return event, record.ErrNotFound
	}
	return event, err
}

func (s events) List(ctx context.Context, filter record.Topic, before int64, limit int) ([]record.Event, bool, error) {
	selection := `seq < $2 ORDER BY seq DESC`
	values := args{limit + 1, before}
	if filter.Key != "" {
		selection = `name = $3 AND (key, seq) < ($4, $2) AND key >= $4 ORDER BY key DESC, seq DESC`
		values = append(values, filter.Name, []byte(filter.Key))
	} else if filter.Name != "" {
		selection = `(name, seq) < ($3, $2) AND name >= $3 ORDER BY name DESC, seq DESC`
		values = append(values, filter.Name)
	}
	query := `SELECT ` + eventColumns + ` FROM events WHERE ` + selection + ` LIMIT CAST($1 AS BIGINT)`

	var listed []record.Event
	hasMore := false
	bytes := 0
	err := s.db.read(ctx).each(query, values, func(r row) error {
		hasMore = len(listed) == limit || bytes > maxListedBytes
		if hasMore {
			return errStop
		}
		var event record.Event
		if err := r.Scan(eventFields(&event)...); err != nil {
			return err
		}
		listed = append(listed, event)
		bytes += len(event.Payload)
		return nil
	})
	return listed, hasMore, err
}

// isUnheld is a condition on a row of events: no unfinished run could take it, or has sent it.
const isUnheld = `(SELECT 1 FROM event_holders WHERE name = events.name AND after_seq < events.seq LIMIT 1) IS NULL
	AND (SELECT 1 FROM runs WHERE id = events.run AND ended_at IS NULL) IS NULL`

// DeleteExpired searches outside the transaction, since many old events may be held.
func (s events) DeleteExpired(ctx context.Context, before time.Time) error {
	const query = `SELECT seq FROM events WHERE seq > $1 AND seq < $2 AND ` + isUnheld + ` ORDER BY seq LIMIT CAST($3 AS BIGINT)`
	var after int64
	for {
		expired, err := list(s.db.read(ctx), query, args{after, before.UnixMicro(), expiryBatchSize}, column[int64])
		if err != nil || len(expired) == 0 {
			return err
		}
		if err := s.db.write(ctx, func(tx *tx) error { return deleteEvents(tx, expired) }); err != nil {
			return err
		}
		after = slices.Max(expired)
	}
}

// deleteEvents leaves out those that a run has come to hold meanwhile.
func deleteEvents(tx *tx, seqs []int64) error {
	for _, seq := range seqs {
		isDeleted, err := tx.execChanged(`DELETE FROM events WHERE seq = $1 AND `+isUnheld, seq)
		if err != nil {
			return err
		}
		if !isDeleted {
			continue
		}
		if err := releaseFiles(tx, eventHolder(seq)); err != nil {
			return err
		}
	}
	return nil
}
