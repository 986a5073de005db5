package postgres

import (
	"context"
	"database/sql"

	"github.com/jackc/pgx/v5"
)

// Table describes one of the tables that SQLite has too.
type Table struct {
	Name    string
	Columns []string
	// Numbered says that its column n comes from a sequence.
	Numbered bool
	// types has the PostgreSQL type of each column.
	types []string
}

// ScanTargets returns a new pointer for each column. Either database can scan a
// row into them, and takes what they point to as the values of a statement.
func (t Table) ScanTargets() []any {
	targets := make([]any, len(t.types))
	for i, columnType := range t.types {
		switch columnType {
		case "boolean":
			targets[i] = new(sql.NullBool)
		case "bigint":
			targets[i] = new(sql.NullInt64)
		case "text":
			targets[i] = new(sql.NullString)
		default:
			targets[i] = new([]byte)
		}
	}
	return targets
}

// Tables describes those of the named tables that the database has, sorted by name.
func (db *DB) Tables(ctx context.Context, names []string) ([]Table, error) {
	const query = `SELECT name,
			array_agg(attname::text ORDER BY attnum),
			array_agg(format_type(atttypid, NULL) ORDER BY attnum),
			bool_or(attidentity <> '')
		FROM unnest($1::text[]) AS name JOIN pg_attribute ON attrelid = to_regclass(name)
		WHERE attnum > 0 AND NOT attisdropped
		GROUP BY name ORDER BY name`
	var tables []Table
	err := db.Read(ctx, query, []any{names}, func(row Row) error {
		var t Table
		if err := row.Scan(&t.Name, &t.Columns, &t.types, &t.Numbered); err != nil {
			return err
		}
		tables = append(tables, t)
		return nil
	})
	if err != nil {
		return nil, db.WrapError(err)
	}
	return tables, nil
}

// Snapshot reads the database as it was at one moment, for as long as it takes.
type Snapshot struct {
	db   *DB
	conn *pgx.Conn
}

// Snapshot opens a connection of its own, so the caller must close the result.
func (db *DB) Snapshot(ctx context.Context) (*Snapshot, error) {
	conn, err := db.connect(ctx, `SET idle_in_transaction_session_timeout = '10min'`)
	if err != nil {
		return nil, db.WrapError(err)
	}
	if _, err := conn.Exec(ctx, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`); err != nil {
		closeConn(conn)
		return nil, db.WrapError(err)
	}
	return &Snapshot{db: db, conn: conn}, nil
}

// Read visits the rows of a query, until visit returns an error.
func (s *Snapshot) Read(ctx context.Context, query string, values []any, visit func(Row) error) error {
	rows, _ := s.conn.Query(ctx, query, values...) // The rows report its error.
	return s.db.WrapError(visitRows(rows, visit))
}

// Close ends the snapshot.
func (s *Snapshot) Close() { closeConn(s.conn) }
