package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

const (
	leastVersion    = 15
	undefinedColumn = "42703"
	// lockClass, "wfdb", is the first key of wf's advisory locks. The second is
	// 0 for migrations, and the oid of the table nodes for writes.
	lockClass = "2003199074"
)

// Migration changes a database's schema, while no other node does.
type Migration struct {
	// Versions has the schema version of each role that the database holds.
	Versions map[string]int

	ctx  context.Context
	db   *DB
	conn *pgx.Conn
}

// Apply runs scripts in one transaction, which brings the role to the version.
func (m Migration) Apply(role string, version int, scripts []string) error {
	return pgx.BeginFunc(m.ctx, m.conn, func(tx pgx.Tx) error {
		const versions = `CREATE TABLE IF NOT EXISTS schema_versions (role TEXT NOT NULL PRIMARY KEY, version INTEGER NOT NULL)`
		for _, script := range append(scripts, versions) {
			if _, err := tx.Exec(m.ctx, script); err != nil {
				return fmt.Errorf("making the tables of the %s role: %w", role, err)
			}
		}
		_, err := tx.Exec(m.ctx, `INSERT INTO schema_versions VALUES ($1, $2) ON CONFLICT (role) DO UPDATE SET version = $2`, role, version)
		return err
	})
}

// Queue brings River's tables up to date. Only a database that has them holds runs.
func (m Migration) Queue() error {
	migrator, err := rivermigrate.New(riverpgxv5.New(m.db.chores), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		_, err = migrator.Migrate(m.ctx, rivermigrate.DirectionUp, nil)
	}
	if err == nil {
		m.db.queue.inserter, err = newClient(nil, nil)
	}
	return err
}

// Name is the database's name in messages.
func (m Migration) Name() string { return m.db.name }

func (db *DB) prepare(ctx context.Context, migrate func(Migration) error) error {
	conn, err := db.connect(ctx, "")
	if err != nil {
		return err
	}
	defer hangUp(conn)
	hasTables, err := db.inspect(ctx, conn)
	if err != nil {
		return err
	}
	m := Migration{Versions: map[string]int{}, ctx: ctx, db: db, conn: conn}
	if hasTables {
		var role string
		var version int
		rows, _ := conn.Query(ctx, `SELECT role, version FROM schema_versions`)
		_, err = pgx.ForEachRow(rows, []any{&role, &version}, func() error {
			m.Versions[role] = version
			return nil
		})
	}
	if failure, ok := errors.AsType[*pgconn.PgError](err); err != nil && (!ok || failure.Code != undefinedColumn) {
		return err
	} else if err != nil {
		return fmt.Errorf("schema_versions is another program's table, so give wf a database or a schema of its own: %w", err)
	}
	return migrate(m)
}

var warnOnce sync.Once

// inspect refuses a server that wf can't use, and takes the lock of migrations.
func (db *DB) inspect(ctx context.Context, conn *pgx.Conn) (hasTables bool, err error) {
	var version int
	var encoding string
	var syncs bool
	// A node that froze with this lock loses it with its session.
	_, lockErr := conn.Exec(ctx, `SET idle_session_timeout = '1min'; SELECT pg_advisory_lock(`+lockClass+`, 0)`)
	err = conn.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding'),
		current_setting('fsync')::bool, EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema AND tablename = 'schema_versions')`).
		Scan(&version, &encoding, &syncs, &hasTables)
	switch {
	case err != nil:
	case version < leastVersion:
		return false, fmt.Errorf("%s is PostgreSQL %d, and wf needs %d or later", db.name, version, leastVersion)
	case encoding != "UTF8":
		return false, fmt.Errorf("%s has the encoding %s, and wf needs UTF8: make it with createdb --encoding=UTF8 --template=template0", db.name, encoding)
	case !syncs:
		warnOnce.Do(func() {
			slog.Warn("PostgreSQL has fsync off, so a power loss can undo what wf has acknowledged", "store", db.name)
		})
	}
	return hasTables, errors.Join(lockErr, err)
}
