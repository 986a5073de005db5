package postgres

import (
	"context"
	"os"
	"time"

	"github.com/wf/wf/core/record"
)

// Each node has a row in the table nodes, whose seen_at is its lease. Only the
// database's clock is used, so the nodes' clocks need not agree.
const (
	renewEvery = 2 * time.Second
	// leaseDuration is the ten seconds of leaseExpired.
	leaseDuration = 10 * time.Second
	// renewalsPerCleanUp makes a server clean up once an hour.
	renewalsPerCleanUp = int(time.Hour / renewEvery)
)

// leaseExpired is a condition on a row of nodes. After a restart of the database,
// a node that was seen in the ten minutes before has the whole ten seconds to come back.
const leaseExpired = `(nodes.seen_at < clock_timestamp() - interval '10 seconds' AND (
	pg_postmaster_start_time() < clock_timestamp() - interval '10 seconds'
	OR nodes.seen_at < pg_postmaster_start_time() - interval '10 minutes'))`

func (db *DB) renewLease(ctx context.Context) error {
	host, _ := os.Hostname() // A node without one still has its id.
	_, err := db.background.Exec(ctx, `INSERT INTO nodes (id, host, pid, version) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET seen_at = clock_timestamp(), host = $2, pid = $3, version = $4`,
		db.id, cleanText(host), os.Getpid(), db.queue.version.Load())
	if err != nil {
		db.noteCutOff()
	}
	return err
}

func (db *DB) noteCutOff() { db.cutOffAt.Store(new(time.Now())) }

// wasJustCutOff reports whether this node failed to reach the database within the
// time of a lease. So may the others have, and it then takes none of them for dead.
// leaseExpired does the same after a restart, but can't see a failover.
func (db *DB) wasJustCutOff() bool {
	at := db.cutOffAt.Load()
	return at != nil && time.Since(*at) < leaseDuration
}

// keepLease runs until the node stops. It reports no errors: each round tries
// again, and the writes report an outage.
func (db *DB) keepLease() {
	ticker := time.NewTicker(renewEvery)
	defer ticker.Stop()
	for round := 0; ; round++ {
		select {
		case <-ticker.C:
		case <-db.ctx.Done():
			return
		}
		ctx, cancel := context.WithTimeout(db.ctx, connectTimeout)
		err := db.heartbeat(ctx)
		cleanUpIsDue := db.Serves() && round%renewalsPerCleanUp == 0
		if err == nil && cleanUpIsDue {
			db.cleanUp(ctx)
		}
		cancel()
	}
}

// heartbeat renews the lease, and then looks at the other nodes.
func (db *DB) heartbeat(ctx context.Context) error {
	if err := db.renewLease(ctx); err != nil {
		return err
	}
	if !db.wasJustCutOff() {
		db.endExpiredSessions(ctx)
	}
	if db.Serves() {
		db.updateLeads(ctx)
	}
	return nil
}

// endExpiredSessions disconnects the nodes whose lease has expired, since their locks may be in the way.
func (db *DB) endExpiredSessions(ctx context.Context) {
	_, _ = db.background.Exec(ctx, `SELECT pg_terminate_backend(a.pid)
		FROM pg_stat_activity a JOIN nodes ON a.application_name = $1 || nodes.id
		WHERE a.usename = current_user AND `+leaseExpired, applicationPrefix)
}

// updateLeads makes this node lead unless River's leader is another node, and has
// not missed two renewals. It also leads if the query fails, since two leaders do no harm.
func (db *DB) updateLeads(ctx context.Context) {
	const query = `SELECT EXISTS (SELECT FROM river_leader JOIN nodes ON nodes.id = leader_id
		WHERE nodes.id <> $1 AND expires_at > now() AND nodes.seen_at > now() - interval '4.5 seconds')`
	var anotherLeads bool
	_ = db.background.QueryRow(ctx, query, db.id).Scan(&anotherLeads)
	db.leads.Store(!anotherLeads)
}

// cleanUp deletes the rows of nodes that are long gone. It also folds the run
// counts of the sessions that have ended into one row for each status.
func (db *DB) cleanUp(ctx context.Context) {
	_, _ = db.background.Exec(ctx, `
		DELETE FROM nodes
			WHERE seen_at < now() - interval '1 day' AND NOT EXISTS (SELECT FROM runs WHERE owner = nodes.id);
		DELETE FROM node_turns WHERE node NOT IN (SELECT id FROM nodes);
		WITH ended AS (
			DELETE FROM run_counts WHERE session <> 0 AND session NOT IN (SELECT pid FROM pg_stat_activity)
			RETURNING status, total)
		INSERT INTO run_counts SELECT status, 0, sum(total) FROM ended GROUP BY status
			ON CONFLICT (status, session) DO UPDATE SET total = run_counts.total + excluded.total`)
}

// Leads reports whether this node is to fire the schedules: it is River's leader,
// or there is no live one. For a moment, two nodes or none may think so.
func (db *DB) Leads() bool { return db.leads.Load() }

// Join returns the name under which this node owns runs. Open has done the joining.
func (db *DB) Join() (string, error) { return db.id, nil }

// Self returns the same name.
func (db *DB) Self() string { return db.id }

// Alive reports whether a node holds its lease. One that doesn't may still come back.
func (db *DB) Alive(owner string) (bool, error) {
	const query = `SELECT EXISTS (SELECT FROM nodes WHERE id = $1 AND NOT ` + leaseExpired + `)`
	var alive bool
	err := db.Read(db.ctx, query, []any{owner}, func(row Row) error { return row.Scan(&alive) })
	if err != nil {
		return false, db.WrapError(err)
	}
	return alive, nil
}

// Evict reports whether a node's runs may be taken, because its lease has expired
// or it has closed. It must be called in an exclusive transaction. It counts the
// eviction in the column deposed, so that the node's next Begin tells it.
func (db *DB) Evict(owner string) (bool, error) {
	const query = `WITH evicted AS (
			UPDATE nodes SET deposed = deposed + 1 WHERE id = $1 AND $2 AND ` + leaseExpired + ` RETURNING id)
		SELECT EXISTS (SELECT FROM evicted) OR NOT EXISTS (SELECT FROM nodes WHERE id = $1)`
	var evicted bool
	trustsLeases := !db.wasJustCutOff()
	err := db.Query(query, []any{owner, trustsLeases}, func(row Row) error { return row.Scan(&evicted) })
	if err != nil {
		return false, err
	}
	return evicted, nil
}

// Nodes lists the servers, oldest first, including those that fell silent in the last hour.
func (db *DB) Nodes(ctx context.Context) ([]record.Node, error) {
	const query = `SELECT id, host, pid, version, started_at, seen_at, NOT ` + leaseExpired + `,
			EXISTS (SELECT FROM river_leader WHERE leader_id = nodes.id AND expires_at > now()),
			(SELECT count(*) FROM runs WHERE owner = nodes.id)
		FROM nodes WHERE version IS NOT NULL AND seen_at > now() - interval '1 hour' ORDER BY started_at`
	var nodes []record.Node
	err := db.Read(ctx, query, nil, func(row Row) error {
		var n record.Node
		err := row.Scan(&n.ID, &n.Host, &n.PID, &n.Version, &n.StartedAt, &n.SeenAt, &n.Alive, &n.Leader, &n.Runs)
		if err != nil {
			return err
		}
		n.Self = n.ID == db.id
		nodes = append(nodes, n)
		return nil
	})
	if err != nil {
		return nil, db.WrapError(err)
	}
	return nodes, nil
}
