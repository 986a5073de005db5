package postgres

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/wf/wf/core/record"
)

const (
	minServerVersion = 15
	// undefinedColumn is an SQLSTATE.
	undefinedColumn = "42703"
	// lockClass, "wfdb", is the first key of wf's advisory locks. The second is
	// 0 for migrations, and the oid of the table nodes for writes.
	lockClass = "2003199074"
	// leasePollEvery is how often a migration looks at the leases that it waits for.
	leasePollEvery = 100 * time.Millisecond
)

// Migration changes a database's schema, while no other node does. It is valid
// only during the call that Open passes it to.
type Migration struct {
	// Versions has the schema version of each role that the database holds.
	Versions map[string]int

	ctx  context.Context
	db   *DB
	conn *pgx.Conn
}

// Apply runs scripts in one transaction, which brings the role to the version.
func (m Migration) Apply(role string, version int, scripts []string) error {
	const createVersions = `CREATE TABLE IF NOT EXISTS schema_versions
		(role TEXT NOT NULL PRIMARY KEY, version INTEGER NOT NULL)`
	const setVersion = `INSERT INTO schema_versions VALUES ($1, $2) ON CONFLICT (role) DO UPDATE SET version = $2`
	return pgx.BeginFunc(m.ctx, m.conn, func(tx pgx.Tx) error {
		for _, script := range slices.Concat(scripts, []string{createVersions}) {
			if _, err := tx.Exec(m.ctx, script); err != nil {
				return fmt.Errorf("making the tables of the %s role: %w", role, err)
			}
		}
		_, err := tx.Exec(m.ctx, setVersion, role, version)
		return err
	})
}

// SetUpQueue brings River's tables up to date, and lets this node insert jobs.
// A database that holds runs needs it.
func (m Migration) SetUpQueue() error {
	config := &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)}
	migrator, err := rivermigrate.New(riverpgxv5.New(m.db.background), config)
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(m.ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	m.db.queue.inserter, err = newRiverClient(nil, &river.Config{})
	return err
}

// LiveNodes returns the nodes that use the database, with their host, pid and
// version. A node that closes deletes its row, but the lease of one that was killed
// lasts up to ten seconds more. So LiveNodes waits until each lease has either
// expired or been renewed.
func (m Migration) LiveNodes() ([]record.Node, error) {
	var start time.Time
	if err := m.conn.QueryRow(m.ctx, `SELECT clock_timestamp()`).Scan(&start); err != nil {
		return nil, err
	}
	isSilent := func(node record.Node) bool { return !node.SeenAt.After(start) }
	for {
		nodes, err := m.nodesWithLease()
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(nodes, isSilent) {
			return nodes, nil
		}
		time.Sleep(leasePollEvery)
	}
}

// nodesWithLease returns the nodes whose lease has not expired, oldest first.
func (m Migration) nodesWithLease() ([]record.Node, error) {
	const query = `SELECT host, pid, coalesce(version, ''), seen_at FROM nodes
		WHERE NOT ` + leaseExpired + ` ORDER BY started_at`
	rows, _ := m.conn.Query(m.ctx, query) // The rows report its error.
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (record.Node, error) {
		var node record.Node
		err := row.Scan(&node.Host, &node.PID, &node.Version, &node.SeenAt)
		return node, err
	})
}

// Name is the database's name in messages.
func (m Migration) Name() string { return m.db.name }

// runMigration calls migrate while it holds the migration lock. The lock belongs
// to the connection, and goes with it.
func (db *DB) runMigration(ctx context.Context, migrate func(Migration) error) error {
	conn, err := pgx.ConnectConfig(ctx, db.config.ConnConfig)
	if err != nil {
		return err
	}
	defer closeConn(conn)
	if err := db.requireOwnSession(ctx, conn); err != nil {
		return err
	}
	if err := db.setUp(ctx, conn, ""); err != nil {
		return err
	}
	// With the timeout, a node that freezes while it has the lock loses it.
	_, lockErr := conn.Exec(ctx, `SET idle_session_timeout = '1min'; SELECT pg_advisory_lock(`+lockClass+`, 0)`)
	// An old server lacks that setting, so its version is checked before lockErr.
	if err := db.checkServer(ctx, conn); err != nil {
		return err
	}
	if lockErr != nil {
		return lockErr
	}
	versions, err := readVersions(ctx, conn)
	if err != nil {
		return err
	}
	return migrate(Migration{Versions: versions, ctx: ctx, db: db, conn: conn})
}

var fsyncWarning sync.Once

// checkServer refuses a server that wf can't use.
func (db *DB) checkServer(ctx context.Context, conn *pgx.Conn) error {
	const query = `SELECT current_setting('server_version_num')::int / 10000,
		current_setting('server_encoding'), current_setting('fsync')::bool`
	var version int
	var encoding string
	var syncs bool
	if err := conn.QueryRow(ctx, query).Scan(&version, &encoding, &syncs); err != nil {
		return err
	}
	if version < minServerVersion {
		return fmt.Errorf("%s is PostgreSQL %d, and wf needs %d or later", db.name, version, minServerVersion)
	}
	if encoding != "UTF8" {
		return fmt.Errorf("%s has the encoding %s, and wf needs UTF8: "+
			"make it with createdb --encoding=UTF8 --template=template0", db.name, encoding)
	}
	if !syncs {
		fsyncWarning.Do(func() {
			slog.Warn("PostgreSQL has fsync off, so a power loss can undo what wf has acknowledged", "store", db.name)
		})
	}
	return nil
}

// readVersions returns the schema version of each role, and none for a new database.
func readVersions(ctx context.Context, conn *pgx.Conn) (map[string]int, error) {
	const findTable = `SELECT EXISTS (
		SELECT FROM pg_tables WHERE schemaname = current_schema AND tablename = 'schema_versions')`
	var hasTable bool
	if err := conn.QueryRow(ctx, findTable).Scan(&hasTable); err != nil {
		return nil, err
	}
	versions := map[string]int{}
	if !hasTable {
		return versions, nil
	}
	var role string
	var version int
	rows, _ := conn.Query(ctx, `SELECT role, version FROM schema_versions`) // The rows report its error.
	_, err := pgx.ForEachRow(rows, []any{&role, &version}, func() error {
		versions[role] = version
		return nil
	})
	if answer := serverError(err); answer != nil && answer.Code == undefinedColumn {
		return nil, fmt.Errorf("schema_versions is another program's table, "+
			"so give wf a database or a schema of its own: %w", err)
	}
	if err != nil {
		return nil, err
	}
	return versions, nil
}
