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
	types    []string
}

// Places returns somewhere to scan each column of a row, from either database.
// Either takes them as a statement's values.
func (t Table) Places() []any {
	places := make([]any, len(t.types))
	for i, kind := range t.types {
		switch kind {
		case "boolean":
			places[i] = new(sql.NullBool)
		case "bigint":
			places[i] = new(sql.NullInt64)
		case "text":
			places[i] = new(sql.NullString)
		default:
			places[i] = new([]byte)
		}
	}
	return places
}

// Tables returns those of the names that the database has.
func (db *DB) Tables(ctx context.Context, names []string) (tables []Table, err error) {
	err = db.Read(ctx, `SELECT name, array_agg(attname::text ORDER BY attnum), array_agg(format_type(atttypid, NULL) ORDER BY attnum), bool_or(attidentity <> '')
		FROM unnest($1::text[]) AS name JOIN pg_attribute ON attrelid = to_regclass(name) WHERE attnum > 0 AND NOT attisdropped
		GROUP BY name ORDER BY name`, []any{names}, func(row Row) error {
		var t Table
		err := row.Scan(&t.Name, &t.Columns, &t.types, &t.Numbered)
		tables = append(tables, t)
		return err
	})
	return tables, db.Explain(err)
}

// Snapshot reads the database as it was at one moment, for as long as it takes.
type Snapshot struct {
	db   *DB
	conn *pgx.Conn
}

// Snapshot begins one, which must be closed.
func (db *DB) Snapshot(ctx context.Context) (*Snapshot, error) {
	conn, err := db.connect(ctx, `SET idle_in_transaction_session_timeout = '10min'`)
	if err != nil {
		return nil, db.Explain(err)
	}
	if _, err := conn.Exec(ctx, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`); err != nil {
		hangUp(conn)
		return nil, db.Explain(err)
	}
	return &Snapshot{db, conn}, nil
}

// Read visits the rows of a query, until visit gives an error.
func (s *Snapshot) Read(ctx context.Context, query string, values []any, visit func(Row) error) error {
	rows, _ := s.conn.Query(ctx, query, values...)
	return s.db.Explain(visitRows(rows, visit))
}

// Close ends the snapshot.
func (s *Snapshot) Close() { hangUp(s.conn) }
