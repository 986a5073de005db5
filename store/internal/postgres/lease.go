package postgres

import (
	"context"
	"os"
	"time"

	"github.com/wf/wf/core/record"
)

const renewEvery = 2 * time.Second

// silent selects the nodes whose lease has run out. After a short outage of the
// database, each has the whole time to come back.
const silent = `(nodes.seen_at < clock_timestamp() - interval '10 seconds'
	AND (pg_postmaster_start_time() < clock_timestamp() - interval '10 seconds' OR nodes.seen_at < pg_postmaster_start_time() - interval '10 minutes'))`

// otherLeader finds River's leader, unless it is this node or has missed two renewals.
const otherLeader = `SELECT FROM river_leader JOIN nodes ON nodes.id = leader_id
	WHERE nodes.id <> $1 AND expires_at > now() AND nodes.seen_at > now() - interval '4.5 seconds'`

func (db *DB) renew(ctx context.Context) error {
	host, _ := os.Hostname() // A node without one still has its id.
	_, err := db.chores.Exec(ctx, `INSERT INTO nodes (id, host, pid, version) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET seen_at = clock_timestamp(), host = $2, pid = $3, version = $4`,
		db.id, cleanText(host), os.Getpid(), db.queue.version.Load())
	return err
}

// keepLease ignores errors: each beat tries again, and the writes report an outage.
func (db *DB) keepLease() {
	beats := time.NewTicker(renewEvery)
	defer beats.Stop()
	for beat := 0; ; beat++ {
		select {
		case <-beats.C:
		case <-db.ctx.Done():
			return
		}
		ctx, cancel := context.WithTimeout(db.ctx, connectTimeout)
		if db.renew(ctx) == nil {
			db.watchOthers(ctx, beat%1800 == 0)
		}
		cancel()
	}
}

// watchOthers ends the sessions of silent nodes, whose locks may be in the way.
func (db *DB) watchOthers(ctx context.Context, tidy bool) {
	_, _ = db.chores.Exec(ctx, `SELECT pg_terminate_backend(a.pid) FROM pg_stat_activity a JOIN nodes ON a.application_name = $1 || nodes.id
		WHERE a.usename = current_user AND `+silent, application)
	if !db.Serves() {
		return
	}
	var follows bool
	_ = db.chores.QueryRow(ctx, `SELECT EXISTS (`+otherLeader+`)`, db.id).Scan(&follows)
	if db.leads.Store(!follows); tidy {
		// The counts of sessions that have ended are folded into one row for each status.
		_, _ = db.chores.Exec(ctx, `DELETE FROM nodes WHERE seen_at < now() - interval '1 day' AND NOT EXISTS (SELECT FROM runs WHERE owner = nodes.id);
			WITH ended AS (DELETE FROM run_counts WHERE session <> 0 AND session NOT IN (SELECT pid FROM pg_stat_activity) RETURNING status, total)
			INSERT INTO run_counts SELECT status, 0, sum(total) FROM ended GROUP BY status
			ON CONFLICT (status, session) DO UPDATE SET total = run_counts.total + excluded.total`)
	}
}

// Leads reports whether this node is to tick the triggers: it is River's leader,
// or there is no live one. For a moment, two nodes or none may think so.
func (db *DB) Leads() bool { return db.leads.Load() }

// Join returns the name under which this node owns runs.
func (db *DB) Join() (string, error) { return db.id, nil }

// Self is that name.
func (db *DB) Self() string { return db.id }

// Alive reports whether a node holds its lease. A silent one may come back.
func (db *DB) Alive(owner string) (alive bool, err error) {
	err = db.Read(db.ctx, `SELECT EXISTS (SELECT FROM nodes WHERE id = $1 AND NOT `+silent+`)`, []any{owner},
		func(row Row) error { return row.Scan(&alive) })
	return alive, db.Explain(err)
}

// Depose reports whether a node's runs may be taken, in a transaction that is
// alone. If the node comes back, its next Begin tells it.
func (db *DB) Depose(owner string) (deposed bool, err error) {
	err = db.Query(`WITH hit AS (UPDATE nodes SET deposed = deposed + 1 WHERE id = $1 AND `+silent+` RETURNING id)
		SELECT EXISTS (SELECT FROM hit) OR NOT EXISTS (SELECT FROM nodes WHERE id = $1)`, []any{owner},
		func(row Row) error { return row.Scan(&deposed) })
	return deposed, err
}

// Nodes lists the servers, oldest first, with those that fell silent in the last hour.
func (db *DB) Nodes(ctx context.Context) (nodes []record.Node, err error) {
	err = db.Read(ctx, `SELECT id, host, pid, version, started_at, seen_at, NOT `+silent+`,
			EXISTS (SELECT FROM river_leader WHERE leader_id = nodes.id AND expires_at > now()), (SELECT count(*) FROM runs WHERE owner = nodes.id)
		FROM nodes WHERE version IS NOT NULL AND seen_at > now() - interval '1 hour' ORDER BY started_at`, nil, func(row Row) error {
		var n record.Node
		err := row.Scan(&n.ID, &n.Host, &n.PID, &n.Version, &n.StartedAt, &n.SeenAt, &n.Alive, &n.Leader, &n.Runs)
		n.Self = n.ID == db.id
		nodes = append(nodes, n)
		return err
	})
	return nodes, db.Explain(err)
}
