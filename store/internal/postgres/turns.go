package postgres

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/wf/wf/core/record"
)

// A node counts its own turns in memory, and always writes the whole count, never
// a difference. So whatever a lost answer or a restart of the database has left
// in its row, the next write corrects it.

// turnSettings lets no turn wait for a sync. At this isolation level, a statement
// sees what was committed while the one before it waited for a lock.
const turnSettings = `
	SET synchronous_commit = off;
	SET default_transaction_isolation = 'read committed';`

// lockSource locks the source's row, so that the nodes take its turns one by one.
const lockSource = `INSERT INTO source_turns (source) VALUES ($1)
	ON CONFLICT (source) DO UPDATE SET source = excluded.source WHERE FALSE`

// takeTurn takes one unless the source is full or must wait, and returns those two
// facts. It ignores a turn that was taken in the future, since the clock was then set back.
const takeTurn = `
	WITH others AS (
		SELECT coalesce(sum((counts ->> @source::text)::bigint), 0) AS turns
		FROM node_turns JOIN nodes ON nodes.id = node
		WHERE node <> @node AND NOT ` + leaseExpired + `
	), state AS (
		SELECT now,
			@max::bigint > 0 AND others.turns + @own::bigint >= @max AS is_full,
			greatest(now, delayed_until, CASE WHEN taken_at <= now THEN taken_at + @spacing::interval END) - now AS wait
		FROM source_turns, others, clock_timestamp() AS now
		WHERE source = @source
	), free AS (
		SELECT now FROM state WHERE NOT is_full AND wait = interval '0'
	), stamped AS (
		UPDATE source_turns SET taken_at = free.now FROM free WHERE source = @source
	), counted AS (
		INSERT INTO node_turns (node, counts) SELECT @node, @counts::jsonb FROM free
		ON CONFLICT (node) DO UPDATE SET counts = excluded.counts
	)
	SELECT is_full, wait FROM state`

// Turns implements record.Turns. It is safe for concurrent use.
type Turns struct {
	db *DB
	// pool has one connection. Only its holder writes the counts or raises one, so
	// the writes reach the database in order.
	pool *pgxpool.Pool
	// changed tells keepPublishing that the node's row may be wrong.
	changed chan struct{}

	mu sync.Mutex
	// counts has the turns that this node has out, by source. It has no zeros.
	counts map[string]int
}

func newTurns(db *DB) *Turns {
	return &Turns{
		db:      db,
		pool:    db.newPool(1, turnSettings),
		changed: make(chan struct{}, 1),
		counts:  map[string]int{},
	}
}

// Turns returns this node's turns. They cost no connection until they are used.
func (db *DB) Turns() *Turns { return db.turns }

// Take gives this node a turn if the source has one free. After an error it has none.
func (t *Turns) Take(
	ctx context.Context, source string, maxConcurrent int, spacing time.Duration,
) (taken bool, wait time.Duration, err error) {
	source = cleanText(source)
	err = t.withConnection(ctx, func(ctx context.Context, conn *pgxpool.Conn) error {
		counts := t.copyCounts()
		own := counts[source]
		counts[source]++
		values := pgx.NamedArgs{
			"node": t.db.id, "source": source, "max": maxConcurrent, "spacing": spacing, "own": own, "counts": counts,
		}
		// A batch is one transaction and one round trip, so a node that freezes holds no lock.
		var isFull bool
		batch := &pgx.Batch{}
		batch.Queue(lockSource, source)
		batch.Queue(takeTurn, values).QueryRow(func(row pgx.Row) error { return row.Scan(&isFull, &wait) })
		if err := conn.SendBatch(ctx, batch).Close(); err != nil {
			t.markChanged() // The turn may have been written.
			return err
		}
		if isFull {
			wait = 0
			return nil
		}
		taken = wait == 0
		if taken {
			t.add(source, 1)
		}
		return nil
	})
	if err != nil {
		return false, 0, err
	}
	return taken, wait, nil
}

// Release gives a turn back. This node can take it again at once, and the others soon after.
func (t *Turns) Release(source string) {
	t.add(cleanText(source), -1)
	t.markChanged()
}

// Delay lets no node take a turn of the source for that long.
func (t *Turns) Delay(ctx context.Context, source string, delay time.Duration) error {
	const statement = `INSERT INTO source_turns (source, delayed_until) VALUES ($1, clock_timestamp() + $2::interval)
		ON CONFLICT (source) DO UPDATE SET delayed_until = greatest(source_turns.delayed_until, excluded.delayed_until)`
	return t.withConnection(ctx, func(ctx context.Context, conn *pgxpool.Conn) error {
		_, err := conn.Exec(ctx, statement, cleanText(source), delay)
		return err
	})
}

// withConnection calls use while it holds the connection. ctx ends only the wait
// for that, because to cancel a statement would cost the connection.
func (t *Turns) withConnection(ctx context.Context, use func(context.Context, *pgxpool.Conn) error) error {
	conn, err := t.pool.Acquire(ctx)
	if err == nil {
		defer conn.Release()
		statementCtx, cancel := context.WithTimeout(t.db.ctx, connectTimeout)
		defer cancel()
		err = use(statementCtx, conn)
	}
	if err != nil && t.db.ctx.Err() != nil {
		return fmt.Errorf("%w: %s is closed", record.ErrUnavailable, t.db.name)
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return t.db.WrapError(err)
}

func (t *Turns) add(source string, turns int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[source] += turns
	if t.counts[source] <= 0 {
		delete(t.counts, source)
	}
}

func (t *Turns) copyCounts() map[string]int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.counts)
}

func (t *Turns) markChanged() {
	select {
	case t.changed <- struct{}{}:
	default: // It has been marked already.
	}
}

// keepPublishing runs until the node stops. From the first change on, it writes the
// counts after each change, and also at intervals in case a write failed or was undone.
func (t *Turns) keepPublishing() {
	var again <-chan time.Time
	for {
		select {
		case <-t.changed:
		case <-again:
		case <-t.db.ctx.Done():
			return
		}
		_ = t.withConnection(t.db.ctx, t.publish) // The next round tries again.
		again = time.After(renewEvery)
	}
}

func (t *Turns) publish(ctx context.Context, conn *pgxpool.Conn) error {
	_, err := conn.Exec(ctx, `INSERT INTO node_turns (node, counts) VALUES ($1, $2)
		ON CONFLICT (node) DO UPDATE SET counts = $2 WHERE node_turns.counts <> $2`, t.db.id, t.copyCounts())
	return err
}
