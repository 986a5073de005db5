package sqlite

import (
	"context"
	"database/sql"
	"regexp"
	"strconv"
	"strings"
)

// Row is one row of a query's result.
type Row = interface{ Scan(into ...any) error }

// Read visits the rows of a query on what is committed, until visit gives an
// error. Queries are short, and watching a context costs two goroutines each.
func (f *File) Read(_ context.Context, query string, values []any, visit func(Row) error) error {
	stmt, err := f.prepareRead(query)
	if err != nil {
		return err
	}
	rows, err := stmt.Query(values...)
	return visitRows(rows, err, visit)
}

func (f *File) prepareRead(query string) (*sql.Stmt, error) {
	if stmt, ok := f.reads.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := f.Readers.Prepare(query)
	if err != nil {
		return nil, err
	}
	if first, lost := f.reads.LoadOrStore(query, stmt); lost {
		return first.(*sql.Stmt), stmt.Close()
	}
	return stmt, nil
}

func visitRows(rows *sql.Rows, err error, visit func(Row) error) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Prepared returns the text of each statement that has been used.
func (f *File) Prepared() (queries []string) {
	for query := range f.reads.Range {
		queries = append(queries, query.(string))
	}
	for query := range f.writing {
		queries = append(queries, query)
	}
	return queries
}

// prepareWrite prepares a statement on Writer. After an error in it the transaction
// must be rolled back: SQLite is told not to keep a copy of each page that the
// statement touches, which it would need to undo that statement alone.
func (f *File) prepareWrite(query string) (*sql.Stmt, error) {
	if stmt, ok := f.writing[query]; ok {
		return stmt, nil
	}
	text := query
	if verb, rest, _ := strings.Cut(query, " "); verb == "INSERT" || verb == "UPDATE" {
		text = verb + " OR FAIL " + rest
	}
	stmt, err := f.Writer.PrepareContext(context.Background(), unnamed(text))
	if err == nil {
		f.writing[query] = stmt
	}
	return stmt, err
}

var placeholder = regexp.MustCompile(`\$\d+`)

// unnamed writes $1, $2, … as ?, if each stands once and in order. To SQLite
// $1 is a name, which the driver looks up in a list each time that it binds it.
func unnamed(query string) string {
	for i, name := range placeholder.FindAllString(query, -1) {
		if name != "$"+strconv.Itoa(i+1) {
			return query
		}
	}
	return placeholder.ReplaceAllString(query, "?")
}

// Query visits the rows of a query in the transaction, until visit gives an error.
func (f *File) Query(query string, values []any, visit func(Row) error) error {
	stmt, err := f.prepareWrite(query)
	if err != nil {
		return err
	}
	rows, err := stmt.Query(values...)
	return visitRows(rows, err, visit)
}

// run returns a statement's result if it changed a row.
func (f *File) run(query string, values []any) (sql.Result, error) {
	stmt, err := f.prepareWrite(query)
	if err != nil {
		return nil, err
	}
	result, err := stmt.Exec(values...)
	if err != nil {
		return nil, err
	}
	if changed, err := result.RowsAffected(); changed == 0 {
		return nil, err
	}
	return result, nil
}

// Exec runs a statement, and reports whether it changed a row.
func (f *File) Exec(query string, values []any) (bool, error) {
	result, err := f.run(query, values)
	return result != nil, err
}

// Defer runs a statement at once, since waiting would save nothing.
func (f *File) Defer(query string, values []any) error {
	_, err := f.run(query, values)
	return err
}

// Insert adds at most one row, and returns its n, or 0. It asks the driver,
// because SQLite's RETURNING costs a temporary table.
func (f *File) Insert(query string, values []any) (int64, error) {
	result, err := f.run(query, values)
	if result == nil {
		return 0, err
	}
	return result.LastInsertId()
}

// Script runs statements that are needed once.
func (f *File) Script(statements string) error {
	_, err := f.Writer.ExecContext(context.Background(), statements)
	return err
}
