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
	readerConnections     = 6
	backgroundConnections = 2
	// connectTimeout applies unless the URL sets one.
	connectTimeout = 5 * time.Second
	// statementTimeout ends the wait for a server that has gone without closing its connections.
	statementTimeout = 30 * time.Second
	// applicationPrefix begins the application_name of a node's connections. Its id follows.
	applicationPrefix = "wf "
)

// Row is one row of a query's result.
type Row = interface{ Scan(into ...any) error }

// DB is one node's use of a database. The methods of a transaction, from Begin to
// Commit, are for one goroutine at a time. The others are safe for concurrent use.
type DB struct {
	// id names this node. It is random, and never used again.
	id     string
	name   string
	config *pgxpool.Config
	// searchPath is the URL's search_path, or "".
	searchPath string

	readers *pgxpool.Pool
	// background renews the lease and sends notices, so that no reader holds those up.
	background *pgxpool.Pool

	writer  writer
	queue   queue
	notices notices
	turns   *Turns
	leads   atomic.Bool
	// cutOffAt is when this node last failed to reach the database, or nil.
	cutOffAt atomic.Pointer[time.Time]

	// ctx ends with stop, and the goroutines in workers end with it.
	ctx     context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Open connects, and calls migrate while no other node does so. From then until
// Close, this process is a node.
func Open(ctx context.Context, url string, migrate func(Migration) error) (*DB, error) {
	db, err := newDB(url)
	if err != nil {
		return nil, err
	}
	err = db.runMigration(ctx, func(m Migration) error {
		if err := migrate(m); err != nil {
			return err
		}
		// The node joins under the migration lock, so that the next upgrade can't miss it.
		return db.renewLease(ctx)
	})
	if err != nil {
		db.disconnect()
		return nil, db.WrapError(err)
	}
	db.workers.Go(db.keepLease)
	db.workers.Go(db.sendNotices)
	db.workers.Go(db.turns.keepPublishing)
	return db, nil
}

// newDB makes no connection yet.
func newDB(url string) (*DB, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The error is left out, because its text may quote the password.
		return nil, errors.New("the PostgreSQL URL can't be read: write postgres://user:password@host:5432/database, " +
			"and percent-encode special characters in the user and the password")
	}
	server := config.ConnConfig
	address := net.JoinHostPort(server.Host, strconv.Itoa(int(server.Port)))
	db := &DB{
		id:      strings.ToLower(rand.Text()[:12]),
		name:    fmt.Sprintf("postgres://%s/%s", address, server.Database),
		config:  config,
		notices: notices{wake: make(chan struct{}, 1)},
	}
	server.RuntimeParams["application_name"] = applicationPrefix + db.id
	// PgBouncer refuses search_path at the login, so setUp sets it afterwards.
	db.searchPath = server.RuntimeParams["search_path"]
	delete(server.RuntimeParams, "search_path")
	followPrimary(&server.Config)
	if server.ConnectTimeout == 0 {
		server.ConnectTimeout = connectTimeout
	}
	db.ctx, db.stop = context.WithCancel(context.Background())
	db.readers = db.newPool(readerConnections, planSettings)
	db.background = db.newPool(backgroundConnections, "")
	db.turns = newTurns(db)
	return db, nil
}

// Name is the database's URL without user, password or options.
func (db *DB) Name() string { return db.name }

// Read visits the rows of a query on what is committed, until visit returns an error.
func (db *DB) Read(ctx context.Context, query string, values []any, visit func(Row) error) error {
	// The caller can't cancel the query, because that would cost its connection.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), statementTimeout)
	defer cancel()
	visited := false
	read := func() error {
		rows, _ := db.readers.Query(ctx, query, cleanValues(values)...) // The rows report its error.
		return visitRows(rows, func(row Row) error {
			visited = true
			return visit(row)
		})
	}
	err := read()
	if !visited && isDropped(err) {
		// The server may have restarted, and then the pool's other connections are dead too.
		db.readers.Reset()
		return read()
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

// cleanValues applies cleanText to the strings in values, in place. No stored id
// has the characters that it replaces, so one that a caller asks for is simply not found.
func cleanValues(values []any) []any {
	for i, value := range values {
		text, ok := value.(string)
		if !ok {
			continue
		}
		// Storing a string in the slice allocates, so an unchanged one is left alone.
		if clean := cleanText(text); clean != text {
			values[i] = clean
		}
	}
	return values
}

// cleanText replaces what a text column can't hold: NUL and invalid UTF-8.
func cleanText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// StopWaiting ends the wait of a commit whose answer was lost, and stops renewing
// the lease. Close must follow.
func (db *DB) StopWaiting() { db.stop() }

// Close ends this node, which makes orphans of the runs that it still owns. If
// the database can't be reached, they become orphans when the lease expires.
func (db *DB) Close() error {
	db.stop()
	db.workers.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), renewEvery)
	defer cancel()
	db.flushNotices(ctx)
	_, _ = db.background.Exec(ctx, `DELETE FROM nodes WHERE id = $1`, db.id)
	db.disconnect()
	return nil
}

func (db *DB) disconnect() {
	db.stop()
	db.writer.disconnect()
	db.readers.Close()
	db.background.Close()
	db.turns.pool.Close()
}
