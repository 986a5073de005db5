// Package postgres holds what the store needs of PostgreSQL and of no other
// database: connections, error classes, the nodes' leases and River's queue.
package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	maxReaders     = 6
	connectTimeout = 5 * time.Second
	// statementTimeout ends the wait for a server that has gone without closing its connections.
	statementTimeout = 30 * time.Second
	// application begins the application_name of a node's connections; its id follows.
	application = "wf "
)

// sessionSettings holds for every connection. Nothing is acknowledged before it
// is on disk, and a frozen node keeps no transaction open.
const sessionSettings = `SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
SET idle_in_transaction_session_timeout = '5s';`

// planSettings holds for wf's own statements. Each is written for an index, and
// a plan made while a table was small must not scan it once it has grown.
const planSettings = `SET enable_seqscan = off; SET enable_bitmapscan = off; SET plan_cache_mode = force_generic_plan; SET jit = off;`

// Row is one row of a query's result.
type Row = interface{ Scan(into ...any) error }

// DB is one node's use of a database. The methods of a transaction (Begin to
// Commit) are for one goroutine at a time.
type DB struct {
	id, name string
	config   *pgxpool.Config
	readers  *pgxpool.Pool
	// chores has the connections that renew the lease and send notices, which no reader holds up.
	chores *pgxpool.Pool

	writer
	queue   queue
	notices notices
	leads   atomic.Bool

	ctx     context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Open connects, and calls migrate while no other node does so. From then until
// Close, this is a node.
func Open(ctx context.Context, url string, migrate func(Migration) error) (*DB, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil { // Its text may quote the password.
		return nil, errors.New("the PostgreSQL URL can't be read: write postgres://user:password@host:5432/database, with other signs than letters and digits percent-encoded")
	}
	c := config.ConnConfig
	db := &DB{id: strings.ToLower(rand.Text()[:12]), config: config, notices: notices{waiting: make(chan struct{}, 1)}}
	db.name = fmt.Sprintf("postgres://%s/%s", net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port))), c.Database)
	c.RuntimeParams["application_name"] = application + db.id
	if c.ConnectTimeout == 0 {
		c.ConnectTimeout = connectTimeout
	}
	db.ctx, db.stop = context.WithCancel(context.Background())
	db.readers, db.chores = db.pool(maxReaders, planSettings), db.pool(2, "")
	if err = db.prepare(ctx, migrate); err == nil {
		err = db.renew(ctx)
	}
	if err != nil {
		db.disconnect()
		return nil, db.Explain(err)
	}
	db.workers.Go(db.keepLease)
	db.workers.Go(db.sendNotices)
	return db, nil
}

// pool opens connections when they are first needed.
func (db *DB) pool(size int32, settings string) *pgxpool.Pool {
	config := db.config.Copy()
	config.MaxConns, config.MinConns, config.MaxConnIdleTime = size, 0, time.Minute
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sessionSettings+settings)
		return err
	}
	pool, err := pgxpool.NewWithConfig(db.ctx, config)
	if err != nil {
		panic(err) // only for a size below 1
	}
	return pool
}

// connect opens a connection outside the pools.
func (db *DB) connect(ctx context.Context, settings string) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, db.config.ConnConfig)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, sessionSettings+settings); err != nil {
		hangUp(conn)
		return nil, err
	}
	return conn, nil
}

// hangUp closes a connection, which ends its transaction and frees its locks.
func hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx) // It is closed in any case.
}

// Name is the database's URL without user, password or options.
func (db *DB) Name() string { return db.name }

// Read visits the rows of a query on what is committed, until visit gives an error.
func (db *DB) Read(ctx context.Context, query string, values []any, visit func(Row) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), statementTimeout) // A cancelled query costs its connection.
	defer cancel()
	visited := false
	read := func() error {
		rows, _ := db.readers.Query(ctx, query, asText(values)...)
		return visitRows(rows, func(row Row) error {
			visited = true
			return visit(row)
		})
	}
	err := read()
	if !visited && isDropped(err) { // The pool's other connections are as old.
		db.readers.Reset()
		err = read()
	}
	return err
}

func visitRows(rows pgx.Rows, visit func(Row) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// asText replaces what a text column can't hold. No stored id has such
// characters, so one that a caller asks for is simply not found.
func asText(values []any) []any {
	for i, value := range values {
		if text, ok := value.(string); ok {
			if clean := cleanText(text); clean != text {
				values[i] = clean
			}
		}
	}
	return values
}

func cleanText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// Interrupt ends the wait of a commit whose answer was lost, and stops renewing the lease.
func (db *DB) Interrupt() { db.stop() }

// Close ends this node, which makes orphans of the runs that it still owns. If
// the database is away, they become so when the lease runs out.
func (db *DB) Close() error {
	db.stop()
	db.workers.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), renewEvery)
	defer cancel()
	db.flushNotices(ctx)
	_, _ = db.chores.Exec(ctx, `DELETE FROM nodes WHERE id = $1`, db.id)
	db.disconnect()
	return nil
}

func (db *DB) disconnect() {
	db.stop()
	db.dropWriter()
	db.readers.Close()
	db.chores.Close()
}
